/// The one resampling loop: a sampler draws, and each group's fitter computes.

#include "numeric/checks.hpp"
#include "parallel/tasks.hpp"
#include "parallel/threads.hpp"
#include "robreg/resample.hpp"

namespace robreg {
namespace {

// Past this many rows a batch of draws would not stay in the cache.
constexpr size_t batched_rows = 20'000;

/// One thread's fitters and draws.
class BatchFitter {
 public:
  BatchFitter(std::span<const Prepared* const> groups, const Sampler& sampler)
      : groups_(groups), sampler_(sampler), fitters_(groups.size()) {}

  /// Fills `out` with the replicates from `id` on.
  void run(DrawId id, std::span<double> out) {
    const Prepared& group = *groups_[id.group];
    std::unique_ptr<Fitter>& fitter = fitters_[id.group];
    if (!fitter) fitter = group.make_fitter();
    const size_t rows = group.resamples_rows() ? group.rows() : 0;
    const size_t width = group.width();
    size_t size = 0;
    for (size_t first = 0; first < out.size(); first += width, ++id.replicate) {
      Draw& draw = draws_[size];
      sampler_.draw(id, rows, draw);
      require(
          draw.response.empty() ? draw.counts.size() == rows : draw.response.size() == group.rows(),
          "a sampler must give a count or a response for each row");
      if (!draw.counts.empty() && std::ranges::none_of(draw.counts, std::identity())) {
        std::ranges::fill(out.subspan(first, width), not_a_number);
      } else {
        batch_[size++] = {draw.counts, draw.stream, out.subspan(first, width)};
      }
    }
    if (size == 0) return;
    const std::span batch(batch_.data(), size);
    if (draws_[0].response.empty()) {
      fitter->fit_batch(batch);
    } else {
      for (size_t b = 0; b < batch.size(); ++b)
        batch[b].status = fitter->fit_response(draws_[b].response, batch[b].out);
    }
    for (const Replicate& one : batch) {
      if (one.status != Status::ok || !all_finite(one.out))
        std::ranges::fill(one.out, not_a_number);
    }
  }

 private:
  std::span<const Prepared* const> groups_;
  const Sampler& sampler_;
  std::vector<std::unique_ptr<Fitter>> fitters_;
  std::array<Draw, max_batch> draws_;
  std::array<Replicate, max_batch> batch_;
};

}  // namespace

std::vector<Vector> resample(std::span<const Prepared* const> groups, const Sampler& sampler,
                             const ResampleOptions& options) {
  const size_t count = options.n_resamples;
  require(!groups.empty(), "there is no group to resample");
  require(count > 0, "n_resamples must be at least 1");
  require_at_most(count, max_resamples, "resamples (n_resamples)");
  size_t threads = threads_for(options.workers);
  size_t values = 0;
  std::vector<size_t> rows;
  for (const Prepared* group : groups) {
    require(group != nullptr, "a group is null");
    require(group->width() > 0, "a statistic needs at least one value");
    require_at_most(group->rows(), max_rows, "rows");
    rows.push_back(group->rows());
    values += count * group->width();
    if (!group->thread_safe()) threads = 1;
  }
  require_at_most(values, max_replicate_values, "replicate values (n_resamples times estimates)");
  sampler.check(rows);

  std::vector<Vector> replicates;
  for (const Prepared* group : groups) replicates.emplace_back(count * group->width());
  const size_t batch = std::ranges::max(rows) > batched_rows ? 1 : max_batch;
  // A task is one batch of replicates of one group.
  const auto make_runner = [&]() -> TaskRunner {
    return [&, fitter = std::make_shared<BatchFitter>(groups, sampler)](size_t task) {
      const size_t group = task % groups.size();
      const size_t first = task / groups.size() * batch;
      const size_t size = std::min(batch, count - first);
      const size_t width = groups[group]->width();
      fitter->run({options.seed, first, group}, {&replicates[group][first * width], size * width});
    };
  };
  run_tasks((count + batch - 1) / batch * groups.size(), threads, make_runner, options.progress);
  return replicates;
}

std::vector<Vector> resample(std::span<const Prepared* const> groups,
                             const ResampleOptions& options) {
  std::vector<SampledRows> rows;
  for (const Prepared* group : groups) {
    require(group != nullptr, "a group is null");
    rows.push_back({.frequencies = group->frequencies()});
  }
  return resample(groups, *sampler_for(rows, options.paired), options);
}

}  // namespace robreg
