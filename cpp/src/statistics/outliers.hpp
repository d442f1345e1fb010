#pragma once

#include <string>
#include <string_view>

#include "numeric/columns.hpp"
#include "statistics/workspace.hpp"

namespace robreg {

using Mask = std::vector<std::uint8_t>;

/// The rows of a row-major table that a named rule flags.
Mask find_outliers(std::string_view rule, Values table, size_t width,
                   std::span<const std::string> names, Values frequencies = {});

/// Flags rows that are outliers along the direction of any row, or of the farthest few. It
/// standardises `table` in place, and returns how many columns have a positive MAD before one that
/// has not.
size_t flag_by_projection(Columns& table, Mask& flagged, Workspace& work,
                          size_t directions = std::numeric_limits<size_t>::max());

}  // namespace robreg
