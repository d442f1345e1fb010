#pragma once

#include "numeric/basics.hpp"

namespace robreg {

/// The trimmed mean of the y whose x is within `radius` of each value of `at`, or NaN, in
/// O(n log n). The rows stand in ascending order of y.
Vector sliding_trimmed_mean(Values x, Values y, Values at, double radius, double trim);

}  // namespace robreg
