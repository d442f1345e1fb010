/// The bootstrap of the pair-slope estimators with one predictor.
///
/// A resample's slopes are the data's own, pair (i, j) taken c_i c_j times. Those near the middle
/// are sorted once, and one pass along them serves sixteen resamples. The weight below that window
/// is a weighted count of the inversions of one fixed order.
#pragma once

#include "estimators/shared/design.hpp"
#include "numeric/arrangement.hpp"
#include "statistics/pair_slopes.hpp"

namespace robreg {

enum class SlopeRule : std::uint8_t { median, harrell_davis, wilcoxon };

/// A rank dispersion counts as flat where its derivative is within this share of its range.
inline constexpr double flat_share = 1e-12;

struct SlopeWindow {
  static constexpr size_t chunk = 32;

  /// Empty if the window would take too much memory.
  static std::optional<SlopeWindow> build(const Design& design, SlopeRule rule);

  SlopeRule rule{};
  TiedRanks x;
  /// The order of the rows at the window's lower edge.
  Order low_order;
  /// Ascending, then padded to whole chunks with pairs of an extra row that has no weight.
  Crossings pairs;
  /// For Wilcoxon scores, each pair's difference in x.
  Vector gaps;
};

class WindowScan {
 public:
  WindowScan(const Design& design, const SlopeWindow& window) : design_(design), window_(window) {}

  void run(std::span<const Replicate> batch);

  /// Empty if the resample needs slopes from outside the window, or has none.
  std::optional<double> slope(size_t lane);

 private:
  /// A pair, and the weight of those before it.
  struct Place {
    size_t pair;
    double before;
  };

  void count_pairs();
  void sum_gaps();
  template <bool with_gaps>
  void scan(const LaneValues& until);
  [[nodiscard]] double weight(size_t pair, size_t lane) const;
  [[nodiscard]] Place advance(size_t lane, Place place, double target) const;
  [[nodiscard]] Place seek(size_t lane, double target) const;
  double harrell_davis(size_t lane, Place place, double last);

  const Design& design_;
  const SlopeWindow& window_;
  /// By row, tree node or chunk, then by lane.
  Vector counts_;
  Vector tree_;
  Vector reached_;
  size_t chunks_ = 0;
  LaneValues total_{};
  LaneValues below_{};
  /// The cumulative weights between which each lane's answer lies.
  LaneValues first_{};
  LaneValues last_{};
  Vector ends_;
  HarrellDavisMedian harrell_davis_;
};

}  // namespace robreg
