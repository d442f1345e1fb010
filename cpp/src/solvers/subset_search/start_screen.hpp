#pragma once

#include "numeric/sorting.hpp"
#include "solvers/subset_search/staged_search.hpp"
#include "solvers/subset_search/start_lanes.hpp"

namespace robreg {

/// How an estimator ranks the starts of its search.
struct ScreenRule {
  /// The weight of the rows with the smallest residuals.
  double kept;
  /// Takes two steps in each lane, and returns the scores.
  std::function<LaneValues(StartLanes&)> improve;
  /// Whether only the quarter with the least trimmed sums get their steps.
  bool preselect;
  /// A start is dropped if it scores more than this many times the best.
  double hopeless_ratio = infinity;
  /// Starts closer than this many roots of the score share a basin, and one of them is enough.
  double basin_radius = 0;
};

/// Improves each elemental start, and shortlists the best.
class StartScreen {
 public:
  void run(const Sample& sample, ElementalFits& starts, const ScreenRule& rule, Shortlist& best);

 private:
  StartLanes lanes_;
  Vector starts_;
  Vector improved_;
  Vector scores_;
  std::vector<Index> order_;
  Sorter sorter_;
};

}  // namespace robreg
