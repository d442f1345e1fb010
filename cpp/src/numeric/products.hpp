/// Products of a table's first columns with vectors. Arrays with a value for each row are padded.
#pragma once

#include "numeric/columns.hpp"

namespace robreg {

/// The sum of the columns, each times its factor.
void combine_columns(const Columns& table, Values factors, double* out);

/// The sum of each column times the scores.
void column_moments(const Columns& table, const double* scores, std::span<double> out);
/// Adds the part of those sums that comes from the rows from `start` to before `stop`.
void add_column_moments(const Columns& table, const double* scores, size_t start, size_t stop,
                        std::span<double> out);

/// The squared length of each row after a lower triangular map of `size` columns, without the
/// first `skipped` coordinates. An overflow gives a huge, finite length.
void mapped_lengths(const Columns& table, const double* map, size_t size, size_t skipped,
                    double* out);

}  // namespace robreg
