#pragma once

#include "solvers/slope_window/slope_window.hpp"

namespace robreg {

/// Reads the slopes of sixteen resamples off a window, in one pass along it.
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
