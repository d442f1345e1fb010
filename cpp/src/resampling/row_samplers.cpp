#include "numeric/checks.hpp"
#include "robreg/resample.hpp"

namespace robreg {
namespace {

class RowSampler : public Sampler {
 public:
  void draw(const DrawId& id, size_t rows, Draw& out) const override {
    RandomStream stream = id.stream();
    out.counts.resize(rows);
    Count* counts = out.counts.data();
    std::fill_n(counts, rows, 0);
    for (size_t i = 0; i < rows; ++i) ++counts[stream.below(static_cast<Index>(rows))];
    out.stream = stream;
  }
};

class MatchedRowSampler final : public RowSampler {
 public:
  void check(std::span<const size_t> rows) const override {
    require(std::ranges::all_of(rows, [=](size_t size) { return size == rows[0]; }),
            "paired groups must have equal lengths");
  }

  void draw(const DrawId& id, size_t rows, Draw& out) const override {
    RowSampler::draw({id.seed, id.replicate, 0}, rows, out);
  }
};

}  // namespace

std::unique_ptr<Sampler> row_sampler() { return std::make_unique<RowSampler>(); }

std::unique_ptr<Sampler> matched_row_sampler() { return std::make_unique<MatchedRowSampler>(); }

std::unique_ptr<Sampler> sampler_for(std::span<const SampledRows> groups, bool paired) {
  if (std::ranges::any_of(groups, [](const SampledRows& own) { return !own.clusters.empty(); })) {
    require(!paired, "groups with clusters cannot be paired; give a subject's rows one cluster");
    return cluster_sampler(groups);
  }
  if (!paired) return frequency_sampler(groups);
  for (const SampledRows& own : groups) {
    require(std::ranges::all_of(own.frequencies, [](Count count) { return count == 1; }),
            "paired groups cannot have frequencies above 1; give a subject's rows one cluster");
  }
  return matched_row_sampler();
}

std::vector<Count> resample_counts(size_t rows, std::uint64_t seed, size_t replicate,
                                   size_t group) {
  require_at_most(rows, max_rows, "rows");
  Draw draw;
  RowSampler().draw({seed, replicate, group}, rows, draw);
  return std::move(draw.counts);
}

}  // namespace robreg
