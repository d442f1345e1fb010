#pragma once

#include "inference/hat_basis.hpp"
#include "numeric/linear_algebra.hpp"

namespace robreg {

/// One group's part in a hypothesis.
struct HypothesisPart {
  const HatBasis* basis;
  /// Row-major, in the basis. Over all groups the rows are orthonormal.
  Vector directions;
  /// The group's part of the variance, in any unit.
  double variance;

  double squared_length() const {
    return dot(directions.data(), directions.data(), directions.size());
  }
};

/// The degrees of freedom of an estimated variance that allows for unequal spreads and clusters.
///
/// Each row or cluster has a share of the variance, by its place in the design. They count as the
/// exponential of those shares' entropy, less what their leverage costs, which is at least 1. That
/// is Welch's n - 1 for a mean, about n / 2 for the slope of a normal predictor, and less for a
/// skewed one or for rows noisier than the rest. It is 0 if the hypothesis rests on a row or
/// cluster that alone fixes a coefficient, and otherwise at least 1. Several groups get no more
/// than Satterthwaite's rule gives. With `paired`, row i of all groups is one subject.
double degrees_of_freedom(std::span<const HypothesisPart> parts, bool paired);

/// How far the rows' shares w of one estimate differ by their place in the design: the sum of w^3
/// over the squared sum of w^2, less 1. That is 0 for a difference of two equal levels, and 2/3 for
/// the slope of a normal predictor.
double unevenness(std::span<const HypothesisPart> parts);

}  // namespace robreg
