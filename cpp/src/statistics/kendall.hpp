/// The variance of Kendall's score, and the interval for a slope that Sen (1968) built on it.
#pragma once

#include "numeric/basics.hpp"

namespace robreg {

/// Counts the pairs and the triples of values that are not all equal.
struct Untied {
  double size = 0;
  double pairs = 0;
  double triples = 0;

  /// Of so many distinct values.
  static Untied all(double size) {
    const double pairs = size * (size - 1) / 2;
    return {size, pairs, pairs * (size - 2) / 3};
  }

  /// Adds so many copies of a new value.
  void add(double copies) {
    pairs += copies * size;
    triples += copies * size * (copies + size - 2) / 2;
    size += copies;
  }
};

/// Over all orders of y.
inline double kendall_variance(const Untied& x, const Untied& y) {
  const Untied all = Untied::all(x.size);
  if (all.size < 3) return x.pairs * y.pairs;
  return x.pairs * y.pairs / all.pairs + 2 * x.triples * y.triples / (3 * all.triples);
}

struct SlopeLimits {
  double low = -infinity;
  double high = infinity;
};

/// The slopes at which the score, less 1 for continuity, reaches `margin`. `slope_at` gives the
/// order statistics of the slopes, from rank 1 to `pairs`.
template <class SlopeAt>
SlopeLimits sen_limits(double pairs, double margin, SlopeAt slope_at) {
  const double rank = std::min(std::round((pairs - margin) / 2), pairs);
  if (!(rank >= 1)) return {};
  const double high = slope_at(pairs + 1 - rank);
  return {slope_at(rank), high};
}

}  // namespace robreg
