/// Rounding error in replicates, which would let their ties depend on the data's units.
#pragma once

#include "numeric/basics.hpp"
#include "robreg/estimator.hpp"

namespace robreg {

/// For each coefficient of these groups, the size up to which it is rounding error.
Vector coefficient_noise(std::span<const Data> groups);

}  // namespace robreg
