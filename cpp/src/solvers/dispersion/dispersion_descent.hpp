#pragma once

#include "model/sample.hpp"
#include "numeric/linear_algebra.hpp"
#include "solvers/dispersion/dispersion.hpp"

namespace robreg {

/// Minimises the rank dispersion over several slopes.
///
/// Exact line searches each tie one more pair of residuals, until the ties fix a vertex. There the
/// shortest subgradient is either 0, which proves the minimum, or the way to a lower vertex. With
/// many rows the dispersion is almost smooth, and quasi-Newton steps go first.
class DispersionDescent {
 public:
  /// With the coefficients of a fit near by, the quasi-Newton steps set out from there, and only
  /// come close to the minimum.
  explicit DispersionDescent(Vector rough_start) : rough_start_(std::move(rough_start)) {}

  /// Returns whether it reached the minimum.
  bool minimise(const CountedSample& sample, const RankScores& scores, std::span<double> slopes);

 private:
  /// The rows at these places of the order have equal residuals.
  struct Tie {
    size_t first;
    size_t end;
    /// The weight of the rows before them.
    double before;
  };

  bool descend_smoothly();
  bool descend_by_vertices();
  Vector gradient_at(Values point);
  void combine(const double* start, Values factors, double* values) const;
  void find_ties();
  Vector shortest_subgradient(const Vector& gradient);

  Vector rough_start_;
  const RankScores* scores_ = nullptr;
  const CountedSample* sample_ = nullptr;
  /// The predictors made orthogonal, with a root mean square of 1, and the slopes on them.
  Columns basis_;
  Vector point_;
  Vector residuals_;
  Vector row_scores_;
  Vector direction_;
  Order order_;
  std::vector<Tie> ties_;
  OrthonormalBasis tied_directions_;
  Sorter sorter_;
  DispersionLine line_;
};

}  // namespace robreg
