#pragma once

#include "numeric/columns.hpp"

namespace robreg {

/// For each row of a table, the sum of values over the rows that are at or below it in every
/// column.
class CumulatedSums {
 public:
  /// `table` is row-major.
  CumulatedSums(Values table, size_t width);

  /// The Euclidean length of those sums, for a value in each row.
  [[nodiscard]] double length(Values values) const;

 private:
  double sum_dominated(size_t row, const double* values, size_t size) const;

  std::vector<Index> order_;
  /// By the first column.
  Columns sorted_;
};

}  // namespace robreg
