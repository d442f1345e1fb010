/// The native procedures. Python takes the same steps, through the same functions.
#include "robreg/bootstrap.hpp"

#include <numeric>

#include "model/design.hpp"
#include "numeric/checks.hpp"
#include "procedures/rounding_noise.hpp"
#include "resampling/failures.hpp"
#include "statistics/broken_ties.hpp"
#include "statistics/workspace.hpp"

namespace robreg {
namespace {

/// Checks the groups, and restores their outcomes' ties. They then point into what is returned.
[[nodiscard]] std::vector<Vector> restore_ties(std::span<Data> groups) {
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

/// The first, less the second if there is one.
Vector difference(std::vector<Vector> groups) {
  if (groups.size() == 2)
    std::ranges::transform(groups[0], groups[1], groups[0].begin(), std::minus<>());
  return std::move(groups[0]);
}

Inference infer(const Estimator& estimator, std::vector<Data> groups,
                const BootstrapOptions& options) {
  const double alpha = 1 - options.confidence_level;
  require(alpha > 0 && alpha < 1, "confidence_level must lie strictly between 0 and 1");
  const std::vector<Vector> outcomes = restore_ties(groups);
  const size_t width = groups[0].coefficients();
  std::vector<std::unique_ptr<Prepared>> owned;
  std::vector<const Prepared*> prepared;
  std::vector<Vector> estimates;
  std::vector<std::vector<Count>> frequencies;
  frequencies.reserve(groups.size());
  std::vector<SampledRows> rows;
  for (const Data& data : groups) {
    require(data.coefficients() == width && data.intercept == groups[0].intercept,
            "the groups must have the same predictors");
    const std::vector<Count>& counts = frequencies.emplace_back(frequencies_of(data));
    rows.push_back({counts, data.clusters});
    const size_t n = counts.empty() ? data.y.size() : std::reduce(counts.begin(), counts.end());
    require_rows(static_cast<double>(n), static_cast<double>(width + 1), "the bootstrap");
    owned.push_back(estimator.prepare(data));
    prepared.push_back(owned.back().get());
    require(prepared.back() != nullptr && prepared.back()->width() == width,
            "the estimator must give the intercept and every slope");
    estimates.push_back(evaluate_on(*prepared.back(), data));
  }
  Inference result;
  result.estimate = difference(std::move(estimates));
  require_finite(result.estimate, "the fit");

  std::vector<Vector> replicates = resample(prepared, *sampler_for(rows, options.paired), options);
  const std::vector<std::span<double>> views(replicates.begin(), replicates.end());
  result.n_failed = discard_failures(views, options.n_resamples);
  result.replicates = difference(std::move(replicates));
  const Vector noise = coefficient_noise(groups);
  for (size_t i = 0; i < result.replicates.size(); ++i)
    result.replicates[i] = without_noise(result.replicates[i], noise[i % width]);
  result.tests = percentile_rule(result.replicates, width, alpha, options.alternative);
  return result;
}

}  // namespace

FitResult fit_regression(const Estimator& estimator, Data data) {
  const std::vector<Vector> outcomes = restore_ties({&data, 1});
  return estimator.fit(data);
}

Inference bootstrap(const Estimator& estimator, const Data& data, const BootstrapOptions& options) {
  return infer(estimator, {data}, options);
}

Inference compare_slopes(const Estimator& estimator, const Data& first, const Data& second,
                         const BootstrapOptions& options) {
  return infer(estimator, {first, second}, options);
}

}  // namespace robreg
