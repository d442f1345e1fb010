#pragma once

#include "numeric/basics.hpp"

namespace robreg {

/// One round of lowess along one predictor.
struct LowessLine {
  /// Ascending.
  Values x;
  Values y;
  Values robustness;
  size_t neighbours;
  /// Neighbours whose standard deviation is at most this give no slope.
  double least_deviation;
};

/// The local line at every row, or NaN where no neighbour has weight, in linear time.
///
/// On either side of a point the tricube is a polynomial, so the weighted sums follow from power
/// sums, which slide with the window. Where those would cancel, it asks `directly(x)`.
void sliding_lowess(const LowessLine& line, const std::function<double(double)>& directly,
                    std::span<double> fitted);

}  // namespace robreg
