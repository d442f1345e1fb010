#pragma once

#include "solvers/simplex/basis.hpp"
#include "solvers/simplex/line_search.hpp"

namespace robreg {

/// Minimises the check loss of quantile regression exactly. It first descends within the directions
/// that are still free, until the fit passes through k rows. It then walks from one such fit to the
/// next along the steepest edge, as far as the loss falls (Barrodale and Roberts 1973).
///
/// Of several minimisers it finds the one with the lowest mean fitted value, and then the lowest
/// slopes in their order. So neither the start nor the order of the rows decides the answer.
class Simplex {
 public:
  /// Everything that it refers to must outlive the calls.
  struct Problem {
    const Sample* sample;
    const Metric* metric;
    double q;
    /// The weighted sum of the predictors, times q or q - 1, of further rows whose residuals keep
    /// their signs. It may be empty.
    Values held_gradient;
    /// The weighted sum of the predictors of all rows, those too.
    Values column_sums;
  };

  /// Starts from `coef`. False if there is no minimum.
  bool minimise(const Problem& problem, std::span<double> coef);
  /// Goes on from the last minimum, after rows have moved from the held ones to the sample's end.
  bool resume(std::span<double> coef);

  /// How far the coefficients move, at most, when a row of the last basis moves by 1.
  [[nodiscard]] double sensitivity() const;

 private:
  /// Its direction is in `step_`.
  struct Edge {
    size_t place;
    double sign;
    /// Minus the loss's derivative along it.
    double descent;
    /// How many times it holds the place's own step.
    double size = 1;
  };

  bool refresh(std::span<double> coef);
  void find_residuals(Values coef);
  void nudge_zeros();
  void find_gradient();

  Edge free_edge();
  std::optional<Edge> steepest_edge();
  std::optional<Edge> flat_edge();
  bool advance(const Edge& edge, std::span<double> coef);
  bool move_residuals(double distance);
  void add_to_gradient(Index row, double score);

  Problem problem_{};
  Basis basis_;
  LineSearch search_;
  /// The residuals of the basis and of the padding are infinite.
  Vector residuals_;
  Vector gradient_;
  /// Whether those were computed afresh, and whether they must be.
  bool fresh_ = false;
  bool stale_ = false;
  double coef_size_ = 0;
  size_t flat_moves_ = 0;
  /// For each place, its row's weight, and scratch memory.
  Vector basis_weights_;
  Vector merits_;
  Vector factors_;
  Vector step_;
  Vector nudges_;
  Vector scratch_;
};

}  // namespace robreg
