#pragma once

#include "numeric/basics.hpp"

namespace robreg {

/// Values that each stand `weight` times in a sample.
struct Weighted {
  const double* values;
  const double* weights;
  size_t size;
  /// The sum of the weights.
  double total;
  bool sorted = false;
  /// Whether the weights are shares and not counts, so that no value is next in rank.
  bool fractional = false;

  [[nodiscard]] Weighted with(const double* others) const {
    return {others, weights, size, total, false, fractional};
  }

  /// The weight of the values that pass a test.
  [[nodiscard]] double count_if(auto passes) const {
    double count = 0;
    for (size_t i = 0; i < size; ++i) count += passes(values[i]) ? weights[i] : 0;
    return count;
  }
};

/// Values that each stand once. `ones` has at least as many.
inline Weighted unweighted(Values values, const Vector& ones) {
  return {values.data(), ones.data(), values.size(), static_cast<double>(values.size())};
}

/// The order statistics at a rank and at the next.
struct Neighbours {
  double value;
  double next;
};

/// Weighted order statistics in expected linear time. A value of weight 0 is not in the sample.
class Selector {
 public:
  /// The least values whose cumulative weights reach `rank` and `rank` + 1. Past the end, the
  /// first is the largest value and the second infinite.
  Neighbours at(const Weighted& sample, double rank);

  /// The same, faster, when both are expected within [low, high].
  Neighbours at(const Weighted& sample, double rank, double low, double high);

  double median(const Weighted& sample) {
    return median_from(at(sample, middle_rank(sample)), sample);
  }

  /// The rank to select at for the median, and the median from what is selected there. With
  /// fractional weights it is the first value to pass half of them, or a midpoint where half is
  /// met.
  static double middle_rank(const Weighted& sample);
  static double median_from(Neighbours middle, const Weighted& sample);

  static double middle_rank(double total) { return std::ceil(total / 2); }

  static double median_from(Neighbours middle, double total) {
    return 2 * middle_rank(total) == total ? midpoint(middle.value, middle.next) : middle.value;
  }

 private:
  Neighbours quickselect(const double* values, const double* weights, size_t size, double rank,
                         double total);

  Vector values_;
  Vector weights_;
};

}  // namespace robreg
