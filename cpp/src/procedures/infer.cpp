#include "robreg/infer.hpp"

#include <unordered_set>

#include "estimators/registry.hpp"
#include "inference/sandwich.hpp"
#include "inference/ties.hpp"
#include "inference/uncertainty.hpp"
#include "numeric/special.hpp"
#include "procedures/default_estimator.hpp"
#include "procedures/fixed_scale_bootstrap.hpp"
#include "procedures/groups.hpp"

namespace robreg {
namespace {

bool share_clusters(std::span<const Data> groups) {
  if (groups.size() < 2) return false;
  const std::unordered_set ids(groups[0].clusters.begin(), groups[0].clusters.end());
  return std::ranges::any_of(groups[1].clusters, [&](auto id) { return ids.contains(id); });
}

/// Student's t, with the standard error of the side in question.
PercentileTest split_t(double estimate, const Spread& spread, double noise, double alpha,
                       Alternative alternative) {
  if (spread.df == 0) return {not_a_number, not_a_number, not_a_number, not_a_number};
  const double least = std::max(noise, std::numeric_limits<double>::min());
  const double below = std::max(spread.below, least);
  const double above = std::max(spread.above, least);
  const double t = estimate / (estimate > 0 ? below : above);
  const double sides = alternative == Alternative::two_sided ? 2 : 1;
  const double critical = -student_quantile(alpha / sides, spread.df);
  PercentileTest test{spread.se, estimate - critical * (critical > 0 ? below : above),
                      estimate + critical * (critical > 0 ? above : below),
                      2 * student_cdf(-std::abs(t), spread.df)};
  if (alternative == Alternative::less) {
    test.ci_low = -infinity;
    test.pvalue = student_cdf(t, spread.df);
  } else if (alternative == Alternative::greater) {
    test.ci_high = infinity;
    test.pvalue = student_cdf(-t, spread.df);
  }
  return test;
}

Inference default_inference(std::span<Data> groups, const BootstrapOptions& options,
                            const Estimator* estimator) {
  const std::vector<Vector> outcomes = restore_ties(groups);
  const double alpha = checked_alpha(groups, options);
  SharedEstimator chosen;
  if (estimator == nullptr) {
    chosen = make_estimator(choose_estimator(groups, /*for_slope=*/groups.size() == 2));
    estimator = chosen.get();
  }
  const Abilities abilities = abilities_of(*estimator);
  std::vector<FitResult> fits;
  fits.reserve(groups.size());
  std::vector<FittedGroup> fitted;
  std::vector<Vector> estimates;
  for (const Data& data : groups) {
    fitted.push_back({data, &fits.emplace_back(fit_on_threads(*estimator, data, options.workers)),
                      abilities.resists_leverage});
    estimates.push_back(fits.back().coef);
  }
  Inference result;
  result.estimate = difference(std::move(estimates));
  const auto with_tests = [&](const Uncertainty& uncertainty) {
    const Vector noise = coefficient_noise(groups);
    const size_t k = noise.size();
    for (size_t j = 0; j < k; ++j) {
      Vector contrast(uncertainty.width());
      for (size_t g = 0; g < groups.size(); ++g) contrast[g * k + j] = g == 0 ? 1 : -1;
      result.tests.push_back(split_t(result.estimate[j], uncertainty.spreads(contrast)[0], noise[j],
                                     alpha, options.alternative));
    }
    return std::move(result);
  };

  const bool linked = (options.paired && groups.size() == 2) || share_clusters(groups);
  std::vector<SandwichRoot> roots;
  while (!linked && roots.size() < fitted.size()) {
    auto root = sufficient_sandwich(fitted[roots.size()]);
    if (!root) break;
    roots.push_back(std::move(*root));
  }
  if (roots.size() == fitted.size()) return with_tests(Uncertainty(fitted, roots));
  const bool is_mm = !fitted[0].detail("last_scale").empty();
  const bool is_tied_mm = !fitted[0].detail("event").empty();
  const auto is_lumpy = [&](const FittedGroup& group) {
    return group.fit->scale == 0 || (!is_mm && abilities.moves_in_steps &&
                                     has_lumpy_replicates(group.data, group.fit->residuals));
  };
  if (!is_tied_mm && std::ranges::any_of(fitted, is_lumpy))
    return percentile_inference(*estimator, groups, options);

  std::vector<std::unique_ptr<Prepared>> prepared;
  prepared.reserve(fitted.size());
  for (const FittedGroup& group : fitted) {
    if (group.fit->scale == 0) {
      prepared.push_back(estimator->prepare(group.data));
    } else {
      prepared.push_back(is_mm ? prepare_fixed_scale(group)
                               : estimator->prepare_roughly(group.data, group.fit->coef));
    }
  }
  Resampled drawn = resample_groups(groups, prepared, options);
  const std::vector<Values> tables(drawn.replicates.begin(), drawn.replicates.end());
  const Uncertainty uncertainty(fitted, options.paired, tables, *drawn.sampler, options.seed);
  result.n_failed = drawn.n_failed;
  result.replicates = difference(std::move(drawn.replicates));
  return with_tests(uncertainty);
}

}  // namespace

Inference infer(const Data& data, const BootstrapOptions& options, const Estimator* estimator) {
  std::array groups{data};
  return default_inference(groups, options, estimator);
}

Inference infer_difference(const Data& first, const Data& second, const BootstrapOptions& options,
                           const Estimator* estimator) {
  std::array groups{first, second};
  return default_inference(groups, options, estimator);
}

}  // namespace robreg
