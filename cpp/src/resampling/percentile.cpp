#include "numeric/checks.hpp"
#include "numeric/moments.hpp"
#include "numeric/selection.hpp"
#include "robreg/resample.hpp"
#include "statistics/broken_ties.hpp"

namespace robreg {
namespace {

/// The data count as one more replicate in each tail, so that p is at most alpha exactly when the
/// null lies beyond the replicate of rank alpha (count + 1) / tails.
PercentileTest test_column(const Weighted& sample, double alpha, Alternative alternative,
                           double null, Selector& selector) {
  const double count = sample.total;
  const double tails = alternative == Alternative::two_sided ? 2 : 1;
  const double rank = guarded_floor(alpha * (count + 1) / tails);
  const double nearest_rank = std::clamp(rank, 1.0, std::ceil(count / tails));
  const double low = selector.at(sample, nearest_rank).value;
  const double high = selector.at(sample, count + 1 - nearest_rank).value;
  const double noise = std::isfinite(high - low) ? tie_tolerance * std::abs(high - low) : 0;

  size_t halves_below = 0;
  for (const double value : Values(sample.values, sample.size)) {
    halves_below += static_cast<size_t>(value < null - noise);
    halves_below += static_cast<size_t>(value <= null + noise);
  }
  const double below = static_cast<double>(halves_below) / 2;

  PercentileTest test{standard_deviation(sample), -infinity, infinity, 0};
  double against = count;
  if (alternative != Alternative::less) {
    against = below;
    if (rank > 0) test.ci_low = without_noise(low, noise, null);
  }
  if (alternative != Alternative::greater) {
    against = std::min(against, count - below);
    if (rank > 0) test.ci_high = without_noise(high, noise, null);
  }
  test.pvalue = std::min(1.0, tails * (against + 1) / (count + 1));
  return test;
}

}  // namespace

std::vector<PercentileTest> percentile_rule(Values replicates, size_t width, double alpha,
                                            Alternative alternative, double null) {
  require(width > 0 && replicates.size() % width == 0, "replicates must fill whole rows");
  require(alpha > 0 && alpha < 1, "confidence_level must lie strictly between 0 and 1");
  std::vector<PercentileTest> tests(width,
                                    {not_a_number, not_a_number, not_a_number, not_a_number});
  const Vector ones(replicates.size() / width, 1);
  Vector column(ones.size());
  Selector selector;
  for (size_t j = 0; j < width; ++j) {
    size_t size = 0;
    for (size_t i = j; i < replicates.size(); i += width) {
      if (!std::isnan(replicates[i])) column[size++] = replicates[i];
    }
    if (size == 0) continue;
    tests[j] =
        test_column(unweighted({column.data(), size}, ones), alpha, alternative, null, selector);
  }
  return tests;
}

}  // namespace robreg
