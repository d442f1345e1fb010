#pragma once

#include "numeric/sorting.hpp"
#include "solvers/subset_search/staged_search.hpp"
#include "solvers/subset_search/start_lanes.hpp"

namespace robreg {

/// A diagonal entry of a Gram matrix, raised so that a singular matrix gets a determinant too. That
/// is minute for rows on a plane, and huge where only gross values have swamped the others.
template <class Number>
ROBREG_INLINE Number with_ridge(const Number& diagonal) {
  constexpr double share = 2e-11;  // Above `least_pivot_share`.
  constexpr double least = 1e-20;  // The square of rounding error, in standard units.
  return diagonal * (1 + share) + least;
}

/// Ranks the random starts of the minimum covariance determinant, sixteen at a time. A shape is the
/// Gram matrix of a constant and the predictors, over some rows.
class ShapeLanes final : private StartLanes {
 public:
  /// After each round of C-steps the worse half of the starts drops out.
  void screen(const Sample& sample, ElementalFits& starts, double kept, Shortlist& best);

 private:
  void advance(std::span<const Index> chosen, int steps);
  void whiten();
  void find_distances();

  Vector shapes_;
  Vector scores_;
  std::vector<Index> order_;
  /// By entry and lane: the inverse of L in L D L', with 1 / D on its diagonal.
  Vector whitening_;
};

}  // namespace robreg
