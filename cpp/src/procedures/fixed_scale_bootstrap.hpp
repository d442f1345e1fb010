#pragma once

#include "inference/hat_basis.hpp"

namespace robreg {

/// The coefficients of a resample under an MM fit's last stage alone, from the data's fit and
/// scale.
///
/// A full refit needs a random search, and repeated rows let its scale implode, so that its
/// replicates vary far more than the estimate does. Under skewed errors the height of the line
/// depends on the scale, so the scale follows the resample, but only by its linear approximation.
std::unique_ptr<Prepared> prepare_fixed_scale(const FittedGroup& group);

}  // namespace robreg
