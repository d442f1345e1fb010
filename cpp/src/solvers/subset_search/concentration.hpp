#pragma once

#include "model/tolerances.hpp"
#include "numeric/columns.hpp"

namespace robreg {

/// The rows of a C-step: those with the smallest sizes, up to a total weight.
class Concentration {
 public:
  /// Rows tied at the edge share what weight is left. `move` bounds how far any size has moved
  /// since the last call. Returns the kept rows' sum of squared sizes.
  double keep_smallest(const Columns& rows, const double* sizes, double kept,
                       double move = infinity);

  /// Padded.
  [[nodiscard]] const double* weights() const { return weights_.data(); }
  /// The largest kept size.
  [[nodiscard]] double edge() const { return edge_.value; }

 private:
  Selector select_;
  Neighbours edge_{};
  Vector weights_;
};

}  // namespace robreg
