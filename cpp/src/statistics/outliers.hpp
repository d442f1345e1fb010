#pragma once

#include "numeric/checks.hpp"
#include "numeric/columns.hpp"
#include "statistics/workspace.hpp"

namespace robreg {

/// The rows of a row-major table that a named rule flags.
Mask find_outliers(std::string_view rule, Values table, size_t width, ColumnNames names,
                   Values frequencies = {});

/// Up to `exact_rows` the projection rule tries the direction of every row, in quadratic time.
/// Beyond, it tries so many `directions`: even steps in the plane, or else those of some rows.
struct ProjectionEffort {
  size_t exact_rows = 5000;
  size_t directions = 64;
};

/// Flags rows that are outliers along some direction. It standardises `table` in place, and returns
/// how many columns have a positive MAD before one that has not.
size_t flag_by_projection(Columns& table, Mask& flagged, Workspace& work,
                          ProjectionEffort effort = {});

}  // namespace robreg
