#pragma once

#include "solvers/subset_search/concentration.hpp"
#include "solvers/subset_search/outlying_directions.hpp"
#include "solvers/subset_search/shape_lanes.hpp"

namespace robreg {

/// The minimum covariance determinant (Rousseeuw and Van Driessen 1999) of the predictors.
class Mcd final : private SearchObjective {
 public:
  /// The weights, padded, of the rows with the least determinant, which sum to `kept`. Rows that
  /// are tied at the edge share what is left.
  Vector best_rows(const Sample& sample, double kept);

  /// The moments of some rows, and the distances from them.
  struct Ellipsoid {
    /// The lower triangle of the Gram matrix of a constant and the predictors.
    Vector gram;
    /// That of the covariance, whose divisor is 1 less than the rows' weight.
    double log_determinant;
    /// Squared, for all rows, and valid until the next call.
    std::span<double> distances;
  };

  /// Nothing if the covariance of the weighted rows is singular.
  std::optional<Ellipsoid> ellipsoid(const Sample& sample, const double* weights);

  /// Squared distances after reweighting, valid until the next call. Empty if the MCD is singular.
  Values distances(const CountedSample& sample);

 private:
  void propose(const Sample& sample, ElementalFits& starts, Shortlist& best) override;
  void propose_built(const Sample& sample, Shortlist& best) override;
  double refine(const Sample& sample, std::span<double> shape, int steps,
                const Shortlist& known) override;

  /// The rows that a descent chooses from, the weight to choose, and the shape of further rows.
  struct Choice {
    const Sample& sample;
    double kept;
    Values held;
  };

  double descend(const Choice& choice, std::span<double> shape, int steps, double least_gain);
  void descend_near_edge(const Sample& sample, std::span<double> shape, double least_gain);
  double concentrate(const Choice& choice, std::span<double> shape);
  bool swap_rows(const Sample& sample, std::span<double> shape);
  double whiten(Values shape, bool ridge = true);
  void measure(const Sample& sample);
  [[nodiscard]] double kept_of(const Sample& sample) const {
    return std::round(kept_share_ * sample.total);
  }

  const Sample* whole_ = nullptr;
  double kept_share_ = 0;
  StagedSearch search_;
  ShapeLanes lanes_;
  OutlyingDirections directions_;
  Concentration rows_;
  Sample near_edge_;
  /// The inverse of the Cholesky factor of the last shape, per unit of weight.
  Vector whitening_;
  Vector distances_;
  Selector select_;
};

}  // namespace robreg
