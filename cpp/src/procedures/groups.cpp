#include "procedures/groups.hpp"

#include "model/design.hpp"
#include "numeric/checks.hpp"
#include "parallel/helpers.hpp"
#include "parallel/threads.hpp"
#include "resampling/failures.hpp"
#include "statistics/broken_ties.hpp"
#include "statistics/workspace.hpp"

namespace robreg {

std::vector<Vector> restore_ties(std::span<Data> groups) {
  Vector pooled;
  Vector counts;
  for (const Data& data : groups) {
    require_data(data);
    pooled.insert(pooled.end(), data.y.begin(), data.y.end());
    counts.insert(counts.end(), data.frequencies().begin(), data.frequencies().end());
    counts.resize(pooled.size(), 1);
  }
  Workspace work;
  const Weighted sorted = work.sorted({pooled.data(), counts.data(), pooled.size(), 0});
  const BrokenTies ties({sorted.values, sorted.size}, 0, {sorted.weights, sorted.size});
  std::vector<Vector> outcomes;
  if (ties.empty()) return outcomes;
  outcomes.reserve(groups.size());
  for (Data& data : groups) data.y = outcomes.emplace_back(ties.restored(data.y));
  return outcomes;
}

FitResult fit_on_threads(const Estimator& estimator, const Data& data, size_t workers) {
  if (data.y.size() <= most_unshared_rows) return estimator.fit(data);
  FitResult fit;
  with_helpers(threads_for(workers), [&] { fit = estimator.fit(data); });
  return fit;
}

double checked_alpha(std::span<const Data> groups, const BootstrapOptions& options) {
  const double alpha = 1 - options.confidence_level;
  require(alpha > 0 && alpha < 1, "confidence_level must lie strictly between 0 and 1");
  const size_t width = groups[0].coefficients();
  for (const Data& data : groups) {
    require(data.coefficients() == width && data.intercept == groups[0].intercept,
            "the groups must have the same predictors");
    require_rows(observations(data), static_cast<double>(width + 1), "the bootstrap");
  }
  return alpha;
}

Vector difference(std::vector<Vector> groups) {
  if (groups.size() == 2)
    std::ranges::transform(groups[0], groups[1], groups[0].begin(), std::minus<>());
  return std::move(groups[0]);
}

Resampled resample_groups(std::span<const Data> groups,
                          std::span<const std::unique_ptr<Prepared>> prepared,
                          const BootstrapOptions& options) {
  std::vector<std::vector<Count>> frequencies;
  frequencies.reserve(groups.size());
  std::vector<SampledRows> rows;
  for (const Data& data : groups)
    rows.push_back({frequencies.emplace_back(frequencies_of(data)), data.clusters});
  std::vector<const Prepared*> statistics;
  for (const auto& one : prepared) statistics.push_back(one.get());
  Resampled out{sampler_for(rows, options.paired), {}};
  out.replicates = resample(statistics, *out.sampler, options);
  const std::vector<std::span<double>> views(out.replicates.begin(), out.replicates.end());
  out.n_failed = discard_failures(views, options.n_resamples);
  return out;
}

Inference percentile_inference(const Estimator& estimator, std::span<const Data> groups,
                               const BootstrapOptions& options) {
  const double alpha = checked_alpha(groups, options);
  const size_t width = groups[0].coefficients();
  std::vector<std::unique_ptr<Prepared>> prepared;
  std::vector<Vector> estimates;
  for (const Data& data : groups) {
    const auto& own = prepared.emplace_back(estimator.prepare(data));
    require(own != nullptr && own->width() == width,
            "the estimator must give the intercept and every slope");
    estimates.push_back(evaluate_on(*own, data));
  }
  Inference result;
  result.estimate = difference(std::move(estimates));
  require_finite(result.estimate, "the fit");

  Resampled resampled = resample_groups(groups, prepared, options);
  result.n_failed = resampled.n_failed;
  result.replicates = difference(std::move(resampled.replicates));
  const Vector noise = coefficient_noise(groups);
  for (size_t i = 0; i < result.replicates.size(); ++i)
    result.replicates[i] = without_noise(result.replicates[i], noise[i % width]);
  result.tests = percentile_rule(result.replicates, width, alpha, options.alternative);
  return result;
}

}  // namespace robreg
