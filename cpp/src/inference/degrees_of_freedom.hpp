#pragma once

#include "inference/hat_basis.hpp"

namespace robreg {

/// One group's part in a hypothesis.
struct HypothesisPart {
  const HatBasis* basis;
  /// Row-major, in the basis. Over all groups the rows are orthonormal.
  Vector directions;
  /// The group's part of the variance, in any unit.
  double variance;
};

/// The degrees of freedom of an estimated variance that allows for unequal spreads and clusters.
///
/// Each independent unit has a share of the variance, which the design gives within a group. The
/// units count as the exponential of their shares' entropy, less the rows' leverage, or at least 1.
/// That is Welch's n - 1 for a mean, about n / 2 for the slope of a normal predictor, and less for
/// a skewed one. It is 0 if the hypothesis rests on units that alone fix a coefficient, and
/// otherwise at least 1. With `paired`, row i of all groups is one unit.
double degrees_of_freedom(std::span<const HypothesisPart> parts, bool paired);

}  // namespace robreg
