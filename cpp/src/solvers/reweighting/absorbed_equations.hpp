#pragma once

#include "model/sample.hpp"

namespace robreg {

/// The normal equations of a sample with a large factor. Its levels' block is diagonal, so they are
/// eliminated first, which leaves a system no larger than that of the other columns.
///
/// A level without weight keeps its coefficient, and the intercept does if that level is the
/// reference.
class AbsorbedEquations {
 public:
  /// Like `LeastSquares::newton_step`, but it writes the step.
  bool solve(const Sample& sample, const double* curvature, const double* score, double* step);
  /// With the matrix of the last `solve`.
  void solve_again(const Sample& sample, const double* score, double* step);
  /// Whether that matrix left no coefficient open.
  [[nodiscard]] bool determines_all() const { return determines_all_; }

 private:
  void finish(const LargeFactor& factor, double* step);

  /// For each level, its products with the other columns, with itself and with the scores.
  Vector by_level_;
  /// Of the other columns: the factor of what the levels leave of their matrix, and the right side.
  Vector gram_;
  Vector right_;
  Vector least_pivots_;
  bool holds_intercept_ = false;
  bool determines_all_ = true;
};

}  // namespace robreg
