/// Finds the pairwise slope at which a rising quantity reaches a target, in expected O(n log n)
/// time and linear memory. Interpolation narrows a bracket until its pairs can be listed; slopes
/// drawn from the bracket take over where ties stall it (Matousek 1991).
#pragma once

#include "numeric/arrangement.hpp"
#include "numeric/selection.hpp"

namespace robreg {

/// A narrow range of slopes, over which a level rises from `low_level` to `high_level`.
struct Slab {
  double low_level;
  double high_level;
  /// Set if all its slopes are equal but for rounding. They may be too many to list.
  std::optional<double> tie;
  /// Unless there is a tie, its pairs, in no order: O(n) of them.
  const Crossings& crossings;
  const Order& low_order;
  /// Set only for more than `SlopeSearch::few_points` points.
  const Order& high_order;
};

class SlopeSearch {
 public:
  /// Up to this many points, listing every pair is faster than searching.
  static constexpr size_t few_points = 48;

  /// A function of the order that never falls as pairs cross.
  using Level = std::function<double(const Order&)>;

  /// The level runs from `least` to `most`. `guess` may say where the search will end.
  void start(Values x, Values y, Level level, double least, double most,
             std::optional<double> guess = {}, Segments segments = {});

  /// The slab with low_level < target <= high_level. Targets must not fall between calls.
  Slab find(double target);

 private:
  struct Bound {
    Cut cut{};
    double level = 0;
    Order order;
    bool sorted = false;
  };

  void probe(Cut cut, double target);
  bool probe_around(double slope, double target);
  void bracket(double target);
  void narrow(double target);
  void draw_slopes();
  double drawn_quantile(double share);
  const Order& order_at(Bound& bound);

  Arrangement points_;
  Level level_;
  double least_ = 0;
  double most_ = 0;
  std::optional<double> guess_;
  Bound low_;
  Bound high_;
  Order trial_;
  bool found_ = false;
  std::optional<double> tie_;
  Crossings crossings_;
  RandomStream random_;
  Vector drawn_;
  Vector ones_;
  Selector selector_;
};

}  // namespace robreg
