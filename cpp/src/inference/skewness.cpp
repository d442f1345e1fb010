#include "inference/skewness.hpp"

#include "numeric/moments.hpp"

namespace robreg {
namespace {

// (2 z^2 + 1) / (6 z), at the normal law's 2.5% point.
constexpr double widening_per_skewness = 0.738;

/// The skewness of a part's estimate, if its errors have a skewness of 1.
double design_skewness(const HypothesisPart& part) {
  const HatBasis& basis = *part.basis;
  Vector along;
  basis.combine(part.directions, along);
  double squares = 0;
  double cubes = 0;
  for (size_t i = 0; i < basis.rows(); ++i) {
    const double influence = along[i] * std::sqrt(basis.error_variances()[i]);
    squares += basis.table().weights()[i] * square(influence);
    cubes += basis.table().weights()[i] * square(influence) * influence;
  }
  const double unit = std::pow(squares, 1.5);
  return unit > 0 ? cubes / unit : 0;
}

}  // namespace

double pooled_skewness(std::span<const FittedGroup> groups, std::span<const HatBasis> bases) {
  double cubes = 0;
  double count = 0;
  for (size_t g = 0; g < groups.size(); ++g) {
    if (!(groups[g].fit->scale > 0)) continue;
    const HatBasis& basis = bases[g];
    Vector scaled = basis.root_weights();
    for (size_t i = 0; i < basis.rows(); ++i) scaled[i] *= groups[g].fit->residuals[i];
    const Weighted errors = basis.table().weighted(scaled.data());
    const double mean = weighted_mean(errors);
    const double sd = standard_deviation(errors);
    if (!(sd > 0)) continue;
    for (size_t i = 0; i < basis.rows(); ++i)
      cubes += errors.weights[i] * std::pow((scaled[i] - mean) / sd, 3);
    count += errors.total;
  }
  return count > 0 ? cubes / count : 0;
}

void widen_long_side(Spread& spread, std::span<const HypothesisPart> parts, double skewness) {
  double cubes = 0;
  double variance = 0;
  for (const HypothesisPart& part : parts) {
    cubes += std::pow(part.variance, 1.5) * design_skewness(part);
    variance += part.variance;
  }
  const double unit = std::pow(variance, 1.5);
  const double own = unit > 0 ? skewness * cubes / unit : 0;
  // The replicates' own skew counts towards it.
  const double widening = widening_per_skewness * std::abs(own);
  double& side = own > 0 ? spread.above : spread.below;
  const double middle = (spread.below + spread.above) / 2;
  side = std::max(side, std::min(side, middle) + widening * middle);
}

}  // namespace robreg
