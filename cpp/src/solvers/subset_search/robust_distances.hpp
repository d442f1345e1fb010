#pragma once

#include "solvers/subset_search/concentration.hpp"
#include "solvers/subset_search/outlying_directions.hpp"
#include "solvers/subset_search/staged_search.hpp"
#include "statistics/workspace.hpp"

namespace robreg {

/// How far each row's predictors lie from their bulk, by the reweighted minimum covariance
/// determinant, or column by column where that is singular.
class RobustDistances final : private SearchObjective {
 public:
  /// Squared, and valid until the next call.
  const double* operator()(const Sample& sample);

 private:
  void propose(const Sample& sample, ElementalFits& starts, Shortlist& best) override;
  void propose_built(const Sample& sample, Shortlist& best) override;
  double refine(const Sample& sample, std::span<double> shape, int steps,
                const Shortlist& known) override;

  bool by_covariance(const Sample& sample);
  void by_column(const Sample& sample);
  /// A shape is a mean, then the Cholesky factor of a covariance. Returns the logarithm of its
  /// determinant, which is minus infinity if it is singular.
  double fit_shape(const Sample& sample, const double* weights, std::span<double> shape);
  void measure(const Sample& sample, Values shape);

  double kept_share_ = 0;
  StagedSearch search_;
  OutlyingDirections directions_;
  Concentration rows_;
  Vector distances_;
  Vector centred_;
  Vector weights_;
  Workspace work_;
};

}  // namespace robreg
