#pragma once

#include "numeric/inversions.hpp"
#include "numeric/slope_search.hpp"
#include "statistics/harrell_davis.hpp"

namespace robreg {

/// A predictor's distinct values, in order. Pairs with equal x have no slope.
struct TiedRanks {
  void assign(const Weighted& sample);

  Weighted x{};
  Order order;
  /// For each row, the number of its distinct value.
  std::vector<Index> ranks;
  /// For each distinct value, its weight.
  Vector weights;
  /// The weight of the pairs that have a slope.
  double pairs = 0;
  /// If there are any, the ranks rise from one to the next, and `pairs` counts within them.
  Segments segments;
};

/// Order statistics of the pairwise slopes of a weighted sample.
class PairSlopes {
 public:
  /// Both must stay valid during the calls below, which must ask for rising ranks.
  void start(const TiedRanks& x, const double* y, std::optional<double> guess = {});

  double at(double rank);
  double median();
  double harrell_davis_median();

 private:
  Weighted listed(const Slab& slab);

  const TiedRanks* x_ = nullptr;
  SlopeSearch search_;
  InversionCounter inversions_;
  Vector pair_weights_;
  Workspace work_;
  HarrellDavisMedian harrell_davis_;
};

}  // namespace robreg
