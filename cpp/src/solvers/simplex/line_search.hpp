#pragma once

#include "model/sample.hpp"

namespace robreg {

/// Finds where the check loss stops falling along a step. Each row that the fit crosses on the way
/// raises the loss's slope by its weight times its rise.
class LineSearch {
 public:
  /// The row at which a fall of `descent` is used up, if there is one. An infinite residual marks a
  /// row that cannot be crossed.
  std::optional<Index> run(const Sample& sample, const double* residuals, Values step,
                           double descent);

  /// How far the step raises each fitted value; 0 where that is rounding error.
  [[nodiscard]] double* rises() { return rises_.data(); }
  /// The rows crossed before that one, unless they were too many to list.
  [[nodiscard]] std::optional<std::span<const Index>> crossed() const {
    return listed_ ? std::optional(std::span(crossed_)) : std::nullopt;
  }

 private:
  std::optional<Index> select(const Sample& sample, double descent);

  Vector rises_;
  /// Minus the reciprocal of the distance to each row, so that the nearest row ahead has the least.
  Vector keys_;
  std::vector<Index> crossed_;
  bool listed_ = false;
  Vector weights_;
  std::vector<Index> rows_;
  Selector select_;
};

}  // namespace robreg
