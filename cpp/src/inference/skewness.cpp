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

/// Along a direction of length 1, from the groups in the hypothesis by their numbers of rows.
double pooled_variance(std::span<const HypothesisPart> parts) {
  double sum = 0;
  double count = 0;
  for (const HypothesisPart& part : parts) {
    const double length = part.squared_length();
    if (!(length > 0)) continue;
    sum += part.basis->table().total * part.variance / length;
    count += part.basis->table().total;
  }
  return sum / count;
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
  const double pooled = pooled_variance(parts);
  double cubes = 0;
  double variance = 0;
  double observed = 0;
  for (const HypothesisPart& part : parts) {
    // A group that lacks the tail looks tight, and would seem to add no skew.
    const double raised = std::max(part.variance, pooled * part.squared_length());
    cubes += std::pow(raised, 1.5) * design_skewness(part);
    variance += raised;
    observed += part.variance;
  }
  const double unit = variance * std::sqrt(observed);
  const double own = unit > 0 ? skewness * cubes / unit : 0;
  // The replicates' own skew counts towards it.
  const double widening = widening_per_skewness * std::abs(own);
  double& side = own > 0 ? spread.above : spread.below;
  const double middle = (spread.below + spread.above) / 2;
  side = std::max(side, std::min(side, middle) + widening * middle);
}

}  // namespace robreg
