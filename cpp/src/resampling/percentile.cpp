#include "numeric/checks.hpp"
#include "numeric/moments.hpp"
#include "numeric/selection.hpp"
#include "robreg/resample.hpp"

namespace robreg {
namespace {

PercentileTest test_column(const Weighted& sample, double alpha, Alternative alternative,
                           double null, Selector& selector) {
  const Values values(sample.values, sample.size);
  const double count = sample.total;
  const double tails = alternative == Alternative::two_sided ? 2 : 1;
  const double cut =
      std::min(guarded_floor(alpha * count / tails + 0.5), std::floor((count - 1) / tails));
  const double low = selector.at(sample, cut + 1).value;
  const double high = selector.at(sample, count - cut).value;
  // Ties count half, and must stay ties when a change of units adds rounding error.
  const double noise = 1e-11 * std::abs(high - low);
  size_t halves_below = 0;
  for (const double value : values) {
    halves_below += static_cast<size_t>(value < null - noise);
    halves_below += static_cast<size_t>(value <= null + noise);
  }
  const double below = static_cast<double>(halves_below) / (2 * count);
  PercentileTest test{standard_deviation(sample),
                      alternative == Alternative::less ? -infinity : low,
                      alternative == Alternative::greater ? infinity : high, 0};
  switch (alternative) {
    case Alternative::two_sided:
      test.pvalue = 2 * std::min(below, 1 - below);
      break;
    case Alternative::less:
      test.pvalue = 1 - below;
      break;
    case Alternative::greater:
      test.pvalue = below;
      break;
  }
  test.pvalue = std::max(test.pvalue, 1 / count);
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
    tests[j] = test_column({column.data(), ones.data(), size, static_cast<double>(size)}, alpha,
                           alternative, null, selector);
  }
  return tests;
}

}  // namespace robreg
