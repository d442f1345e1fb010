#pragma once

#include "solvers/subset_search/concentration.hpp"
#include "solvers/subset_search/outlying_directions.hpp"
#include "solvers/subset_search/staged_search.hpp"

namespace robreg {

/// The reweighted minimum covariance determinant (Rousseeuw and Van Driessen 1999) of the
/// predictors.
class Mcd final : private SearchObjective {
 public:
  /// Each row's squared robust distance, valid until the next call. Empty if the MCD is singular.
  Values distances(const CountedSample& sample);

 private:
  void propose(const Sample& sample, ElementalFits& starts, Shortlist& best) override;
  void propose_built(const Sample& sample, Shortlist& best) override;
  double refine(const Sample& sample, std::span<double> shape, int steps,
                const Shortlist& known) override;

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
  Selector select_;
};

}  // namespace robreg
