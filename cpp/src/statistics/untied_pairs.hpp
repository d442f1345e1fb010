#pragma once

#include "statistics/workspace.hpp"

namespace robreg {

/// The pairs of rows whose outcomes differ, in linear memory.
class UntiedPairs {
 public:
  /// The weights must outlive later calls.
  void assign(const Weighted& outcomes);

  /// The distance in `values`, one for each row, that holds `share` of the pairs; 0 without pairs.
  double distance_quantile(const double* values, double share);

  /// The share of all pairs whose outcomes are equal.
  double tied_share();

  /// The least distance that at most this many of the pairs exceed.
  double distance_exceeded_by(const double* values, double pairs);

  /// How much one more copy of each row would raise the logarithm of that distance, if the share
  /// of close pairs is in proportion to the distance, as it is for small ones.
  Vector influence(const double* values, double share);
  /// Many pairs can lie at just that distance, and a change of units must not split them.
  static constexpr double distance_slack = 1e-7;

 private:
  struct ClosePairs {
    double count = 0;
    /// The distances next to the one asked for, at or below it and above it, over all pairs.
    double below = 0;
    double above = infinity;
  };

  /// Sorts the rows by their values, and counts all pairs.
  ClosePairs arrange(const double* values);
  double distance_holding(double wanted, const ClosePairs& all);
  ClosePairs within(double distance);
  /// For each row in sorted order, the weight of the untied rows within the distance.
  Vector partners(double distance);

  Weighted outcomes_{};
  /// For each row, which of the distinct outcomes it has.
  std::vector<Index> levels_;
  /// For each distinct outcome, the weight of its rows in a sliding window.
  Vector level_weights_;
  std::vector<Index> order_;
  Vector sorted_values_;
  Vector sorted_weights_;
  std::vector<Index> sorted_levels_;
  Sorter sorter_;
};

}  // namespace robreg
