#include <unordered_map>

#include "numeric/checks.hpp"
#include "robreg/sampler.hpp"

namespace robreg {
namespace {

/// For each group, the first of those to which a chain of shared clusters links it.
std::vector<size_t> first_linked_groups(std::span<const SampledRows> groups) {
  std::vector<size_t> first(groups.size());
  std::iota(first.begin(), first.end(), size_t{0});
  if (groups.size() == 1) return first;
  std::unordered_map<std::int64_t, size_t> homes;
  for (size_t g = 0; g < groups.size(); ++g) {
    for (const std::int64_t id : groups[g].clusters) {
      const size_t theirs = first[homes.try_emplace(id, g).first->second];
      const size_t ours = first[g];
      if (theirs != ours)
        std::ranges::replace(first, std::max(theirs, ours), std::min(theirs, ours));
    }
  }
  return first;
}

/// A pool's clusters are numbered as they first occur, and it draws from the stream of its first
/// group. Clusters of one row therefore get the draws of `row_sampler`, whatever their ids.
class ClusterSampler final : public Sampler {
 public:
  explicit ClusterSampler(std::span<const SampledRows> groups)
      : pool_of_(first_linked_groups(groups)), pool_sizes_(groups.size()) {
    std::unordered_map<std::int64_t, Index> numbers;
    for (size_t g = 0; g < groups.size(); ++g) {
      const auto [frequencies, ids] = groups[g];
      require_at_most(ids.size(), max_rows, "rows");
      require(frequencies.empty() || frequencies.size() == ids.size(),
              "the weights and the clusters differ in length");
      Index& size = pool_sizes_[pool_of_[g]];
      std::vector<Index>& clusters = clusters_.emplace_back();
      clusters.reserve(ids.size());
      for (const std::int64_t id : ids) {
        const auto [entry, is_new] = numbers.try_emplace(id, size);
        size += static_cast<Index>(is_new);
        clusters.push_back(entry->second);
      }
      require(std::ranges::adjacent_find(ids, std::not_equal_to<>()) != ids.end(),
              "each group needs rows from at least two clusters");
      frequencies_.emplace_back(frequencies.begin(), frequencies.end());
    }
  }

  void check(std::span<const size_t> rows) const override {
    require(std::ranges::equal(rows, clusters_, {}, {}, std::ranges::size),
            "each row of each group must have a cluster");
  }

  void draw(const DrawId& id, size_t /*rows*/, Draw& out) const override {
    const std::vector<Index>& clusters = clusters_.at(id.group);
    const size_t pool = pool_of_[id.group];
    const Index size = pool_sizes_[pool];
    RandomStream stream(id.seed, id.replicate, pool);
    // The clusters' own counts stand behind the rows' for a while.
    out.counts.resize(clusters.size() + size);
    Count* counts = out.counts.data();
    Count* times = counts + clusters.size();
    std::fill_n(times, size, 0);
    for (Index i = 0; i < size; ++i) ++times[stream.below(size)];
    for (size_t i = 0; i < clusters.size(); ++i) counts[i] = times[clusters[i]];
    out.counts.resize(clusters.size());
    out.stream = stream;

    const std::vector<Count>& frequencies = frequencies_[id.group];
    size_t total = 0;
    for (size_t i = 0; i < frequencies.size(); ++i) {
      total += size_t{counts[i]} * frequencies[i];
      counts[i] *= frequencies[i];
    }
    require_at_most(total, std::numeric_limits<Count>::max(), "observations in a resample");
  }

 private:
  std::vector<size_t> pool_of_;
  std::vector<Index> pool_sizes_;
  std::vector<std::vector<Index>> clusters_;
  std::vector<std::vector<Count>> frequencies_;
};

}  // namespace

std::unique_ptr<Sampler> cluster_sampler(std::span<const SampledRows> groups) {
  return std::make_unique<ClusterSampler>(groups);
}

}  // namespace robreg
