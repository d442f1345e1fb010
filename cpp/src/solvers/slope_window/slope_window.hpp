/// The bootstrap of the pair-slope estimators with one predictor.
///
/// A resample's slopes are the data's own, pair (i, j) taken c_i c_j times. Those near the middle
/// are sorted once, and one pass along them serves sixteen resamples. The weight below that window
/// is a weighted count of the inversions of one fixed order.
#pragma once

#include "model/design.hpp"
#include "numeric/arrangement.hpp"
#include "statistics/pair_slopes.hpp"

namespace robreg {

enum class SlopeRule : std::uint8_t { median, shifted_median, harrell_davis, wilcoxon };

/// A rank dispersion counts as flat where its derivative is within this share of its range.
inline constexpr double flat_share = 1e-12;

struct SlopeWindow {
  static constexpr size_t chunk = 32;

  /// Empty if the window would take too much memory.
  static std::optional<SlopeWindow> build(const Design& design, SlopeRule rule);

  SlopeRule rule{};
  /// For the shifted median, x + y takes the place of x in ordering the pairs.
  Vector sums;
  TiedRanks x;
  /// The order of the rows at the window's lower edge.
  Order low_order;
  /// Ascending, then padded to whole chunks with pairs of an extra row that has no weight.
  Crossings pairs;
  /// For Wilcoxon scores, each pair's difference in x.
  Vector gaps;
};

}  // namespace robreg
