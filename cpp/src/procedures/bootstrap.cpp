#include "robreg/bootstrap.hpp"

#include "numeric/checks.hpp"

namespace robreg {
namespace {

/// For the first group's coefficients, less the second's if there is one.
Inference infer(const Estimator& estimator, std::initializer_list<Data> groups,
                const BootstrapOptions& options) {
  const double alpha = 1 - options.confidence_level;
  require(alpha > 0 && alpha < 1, "confidence_level must lie strictly between 0 and 1");
  std::vector<std::unique_ptr<Prepared>> owned;
  std::vector<const Prepared*> prepared;
  for (const Data& data : groups) {
    require_regression(data.x, data.predictors, data.y);
    require(data.predictors == groups.begin()->predictors,
            "the groups must have the same predictors");
    require_rows(static_cast<double>(data.y.size()), static_cast<double>(data.predictors + 2),
                 "the bootstrap");
    prepared.push_back(owned.emplace_back(estimator.prepare(data)).get());
    require(prepared.back() != nullptr && prepared.back()->width() == data.predictors + 1,
            "the estimator must give the intercept and every slope");
  }
  const auto subtract = [](Vector& from, const Vector& other) {
    std::ranges::transform(from, other, from.begin(), std::minus<>());
  };
  Inference result;
  result.estimate = prepared[0]->evaluate();
  if (groups.size() == 2) subtract(result.estimate, prepared[1]->evaluate());
  require_finite(result.estimate, "the fit");
  std::vector<Vector> replicates = resample(prepared, options);
  result.replicates = std::move(replicates[0]);
  if (groups.size() == 2) subtract(result.replicates, replicates[1]);

  const size_t width = result.estimate.size();
  for (size_t b = 0; b < options.n_resamples; ++b)
    result.n_failed += static_cast<size_t>(std::isnan(result.replicates[b * width]));
  require(2 * result.n_failed <= options.n_resamples,
          "over half of the resamples could not be fitted: the data have too few distinct rows");
  result.tests = percentile_rule(result.replicates, width, alpha, options.alternative);
  return result;
}

}  // namespace

Inference bootstrap(const Estimator& estimator, const Data& data, const BootstrapOptions& options) {
  return infer(estimator, {data}, options);
}

Inference compare_slopes(const Estimator& estimator, const Data& first, const Data& second,
                         const BootstrapOptions& options) {
  return infer(estimator, {first, second}, options);
}

}  // namespace robreg
