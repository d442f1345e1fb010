/// Smoothers. Points are row-major, and distances between them Euclidean.
#pragma once

#include "numeric/checks.hpp"
#include "numeric/columns.hpp"

namespace robreg {

/// A `Summary` of the y within `radius` of each point of `at`; NaN where there is none.
Vector running_interval(Values x, size_t width, Values y, Values at, double radius,
                        std::string_view statistic, Values parameters, size_t threads = 1);

/// Cleveland's (1979) robust local plane at each point of `at`, or at the data's own.
Vector lowess(Values x, size_t width, Values y, double span, std::optional<Values> at,
              size_t threads = 1);

inline Columns checked_points(Values x, size_t width, Values y, Values at) {
  require_regression(x, width, y);
  Columns points = checked_columns(x, width);
  require(at.size() % width == 0, "the new points need one column for each predictor");
  require_finite(at, "a new point");
  return points;
}

/// The trimmed mean of the y whose x is within `radius` of each value of `at`, or NaN, in
/// O(n log n). The rows stand in ascending order of y.
Vector sliding_trimmed_mean(Values x, Values y, Values at, double radius, double trim);

}  // namespace robreg
