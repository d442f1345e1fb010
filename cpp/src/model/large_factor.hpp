#pragma once

#include "numeric/columns.hpp"

namespace robreg {

/// A run of columns in which no row has two values other than 0, as with the dummies of a factor.
/// Held as one column of levels, they cost a pass over the rows no more than one predictor does.
struct LargeFactor {
  /// Takes the longest such run among the first `k` columns, if it is long enough to be worth it.
  void find(const Columns& table, size_t k);
  void take(const LargeFactor& from, std::span<const Index> list);

  explicit operator bool() const { return count > 0; }
  /// The number of the other columns, and the place of one in the table.
  [[nodiscard]] size_t others() const { return rest.width() - 1; }
  [[nodiscard]] size_t place_of(size_t other) const {
    return other < first ? other : other + count;
  }
  [[nodiscard]] const double* values() const { return rest.column(others()); }

  /// The table's leverages under these weights, or nothing unless it plainly has full rank.
  [[nodiscard]] Vector leverages(const double* weights) const;

  size_t first = 0;
  size_t count = 0;
  /// Each row's column within the run. A row that has none gets the first, with the value 0.
  std::vector<Index> levels;
  /// The other columns, and then each row's value in its level's column. Its weights are not set.
  Columns rest;
};

}  // namespace robreg
