/// Smoothers. Points are row-major, and distances between them Euclidean.
#pragma once

#include <optional>

#include "statistics/summaries.hpp"

namespace robreg {

/// A statistic of the y within `radius` of each point of `at`; NaN where there is none.
Vector running_interval(Values x, size_t width, Values y, Values at, double radius,
                        const Summary& summary);

/// Cleveland's (1979) robust local plane at each point of `at`, or at the data's own.
Vector lowess(Values x, size_t width, Values y, double span, std::optional<Values> at);

}  // namespace robreg
