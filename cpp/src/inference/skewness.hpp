/// A few rows of a skewed outcome often lack its long tail. Their estimate and its standard error
/// are then both too small, and no resample of them can show it. The other rows can.
#pragma once

#include "inference/calibration.hpp"
#include "inference/degrees_of_freedom.hpp"

namespace robreg {

/// Of all groups' residuals together, each in its own group's standard deviations.
double pooled_skewness(std::span<const FittedGroup> groups, std::span<const HatBasis> bases);

/// Widens the side of the long tail to what the Cornish-Fisher expansion of a t statistic asks
/// (Johnson 1978), for independent errors of this skewness. In that, no group's errors count as
/// smaller than those of the groups together.
void widen_long_side(Spread& spread, std::span<const HypothesisPart> parts, double skewness);

}  // namespace robreg
