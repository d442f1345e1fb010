/// The slopes of Passing and Bablok (1983). They start just above -1, pass through the vertical and
/// end just below -1, which is the order of the slopes of y on x + y. Slopes of -1 are left out.
#pragma once

#include "statistics/kendall.hpp"
#include "statistics/pair_slopes.hpp"

namespace robreg {

/// x + y for each row, in the larger of their units, with the ties that rounding broke restored.
/// `unit_ratio` is the unit of y over that of x.
Vector coordinate_sums(Values x, Values y, double unit_ratio);

class ShiftedSlopes {
 public:
  /// `y` and the weights must stay valid during the calls below.
  void assign(const Weighted& x, const double* y, double unit_ratio);

  /// A slope is infinite from the vertical on.
  double median();
  SlopeLimits limits(double margin);

 private:
  /// The rank among the ordinary slopes, which begin with those of -1 and less.
  [[nodiscard]] double unshifted(double rank) const { return rank + x_.pairs - finite_; }

  Vector x_values_;
  Vector sum_values_;
  const double* y_ = nullptr;
  TiedRanks x_;
  TiedRanks sums_;
  /// The number of slopes above -1.
  double finite_ = 0;
  PairSlopes slopes_;
};

}  // namespace robreg
