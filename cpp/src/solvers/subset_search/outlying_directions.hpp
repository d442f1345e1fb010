#pragma once

#include "model/sample.hpp"
#include "solvers/subset_search/concentration.hpp"
#include "statistics/workspace.hpp"

namespace robreg {

/// Proposes halves of the rows that may be free of outliers. In many dimensions a group of outliers
/// hides from every overall distance, but stands out along one direction. Directions are sought
/// from each column, each principal component and a few rows.
class OutlyingDirections {
 public:
  /// The weights, padded, of the rows whose predictors lie nearest to their medians.
  Vector central_half(const Sample& sample);

  /// For each of the few directions with the longest tails, the weights of the rows in its middle.
  /// They combine the first `width` columns: with the response, or without.
  std::vector<Vector> halves(const Sample& sample, size_t width);

 private:
  /// A value for each row, and the share of their squares that is left if the tails are winsorized.
  struct Projection {
    Vector values;
    double bulk_share;
  };

  void standardise(const Sample& sample);
  void find_basis(const Sample& sample, size_t width);
  std::vector<Vector> seeds(const Sample& sample);
  void sharpen(const Sample& sample, Projection& projection, int steps);
  void skew(const Sample& sample, Vector& values) const;
  void turn(const Sample& sample, Values target, Vector& values) const;
  void project(const Sample& sample, Values target, Vector& values) const;
  Vector nearest_half(const Sample& sample, const double* distances);

  /// The predictors that are not dummies, less their medians and over their spreads.
  Columns standard_;
  Vector squared_lengths_;
  /// Orthonormal columns; any intercept's is the first, and any that is redundant is 0.
  Columns basis_;
  Vector leverages_;
  Concentration rows_;
  Workspace work_;
};

}  // namespace robreg
