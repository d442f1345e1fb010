#pragma once

#include "numeric/basics.hpp"

namespace robreg {

/// Makes a resample that failed in one group NaN in all, and returns how many did. Throws
/// `InputError` if they are too many. `replicates` are as the loop gives them.
size_t discard_failures(std::span<const std::span<double>> replicates, size_t n_resamples);

}  // namespace robreg
