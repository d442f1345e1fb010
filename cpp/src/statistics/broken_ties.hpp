#pragma once

#include "numeric/basics.hpp"

namespace robreg {

/// Ties must stay ties when a change of units adds rounding error: numbers closer than this share
/// of their spread are equal.
inline constexpr double tie_tolerance = 1e-9;

/// A value within `noise` of `null` becomes it.
inline double without_noise(double value, double noise, double null = 0) {
  return std::abs(value - null) <= noise ? null : value;
}

/// Ties that rounding has broken: 36.6 - 36.5 and 0.2 - 0.1 are different numbers.
///
/// A gap is rounding if it is minute beside both the values themselves and the data's spread, or at
/// most `noise`, which a caller may know from how the values were computed.
class BrokenTies {
 public:
  /// `sorted` has the values of all samples that will be compared, ascending. Any `frequencies`
  /// are in that order.
  explicit BrokenTies(Values sorted, double noise = 0, Values frequencies = {});

  [[nodiscard]] bool empty() const { return broken_.empty(); }
  /// A sample, with values that differ only by rounding made equal.
  [[nodiscard]] Vector restored(Values sample) const;

 private:
  Vector broken_;
  Vector mended_;
};

}  // namespace robreg
