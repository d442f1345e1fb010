/// Order points by y - t x. As t grows, two points change places exactly when t passes their slope,
/// so the pairs whose slopes lie between two values of t are the inversions between the two orders.
#pragma once

#include <compare>

#include "numeric/basics.hpp"
#include "numeric/sorting.hpp"
#include "robreg/random.hpp"

namespace robreg {

/// A place among the slopes: just below `slope`, or just above it.
struct Cut {
  double slope;
  bool above;

  /// Cuts that leave room for the rounding error of a computed slope.
  static Cut before(double slope) { return {slope - 4 * epsilon * std::abs(slope), false}; }
  static Cut after(double slope) { return {slope + 4 * epsilon * std::abs(slope), true}; }

  friend auto operator<=>(const Cut&, const Cut&) = default;
};

/// Where each run of points starts, and the last ends. Pairs are formed only within a run.
using Segments = std::span<const Index>;

/// Pairs of points with their slopes. `left` has the smaller x.
struct Crossings {
  Vector slopes;
  std::vector<Index> left;
  std::vector<Index> right;
  size_t size = 0;

  void reserve(size_t capacity) {
    ensure_size(slopes, capacity);
    ensure_size(left, capacity);
    ensure_size(right, capacity);
  }
};

/// The orders of a set of points, and the pairs that cross between two orders.
class Arrangement {
 public:
  /// The arrays must stay valid while the arrangement is used. No segments stand for one.
  void assign(Values x, Values y, Segments segments = {}) {
    x_ = x;
    y_ = y;
    segments_.assign(segments.begin(), segments.end());
    if (segments.empty()) segments_ = {0, static_cast<Index>(x.size())};
  }

  [[nodiscard]] size_t size() const { return x_.size(); }
  [[nodiscard]] Values x() const { return x_; }
  [[nodiscard]] double slope(Index a, Index b) const { return (y_[b] - y_[a]) / (x_[b] - x_[a]); }

  /// A point of the same segment.
  Index draw_partner(Index point, RandomStream& random) const {
    const auto end = std::ranges::upper_bound(segments_, point);
    return end[-1] + random.below(*end - end[-1]);
  }

  /// Sorts each segment by y - cut.slope x, in twice the working precision.
  void sort(Cut cut, Order& order);

  /// How far the points move between two orders: once to twice the number of crossings. The next
  /// two calls are about the same orders.
  size_t compare(const Order& from, const Order& to);
  void list_crossings(const Order& from, const Order& to, size_t distance, Crossings& crossings);
  /// The slopes of a few crossings, chosen roughly uniformly.
  void sample_crossings(const Order& from, size_t distance, RandomStream& random, Vector& slopes);

  void list_all(const Order& by_x, Crossings& crossings) const;

 private:
  Values x_;
  Values y_;
  std::vector<Index> segments_;
  Vector keys_;
  Vector remainders_;
  /// For each position in one order, the same point's position in the other.
  Order destinations_;
  Order positions_;
  Sorter sorter_;
};

}  // namespace robreg
