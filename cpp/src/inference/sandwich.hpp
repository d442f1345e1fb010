#pragma once

#include "inference/hat_basis.hpp"

namespace robreg {

/// The sandwich covariance of a fit that reports its rows' curvatures, with the scale's influence,
/// or their rank scores, or that it is a median of pairwise slopes.
struct Sandwich {
  /// The influence of each row or cluster on the coefficients, in the basis.
  Columns influence;
  /// The mean leverage of the rows or clusters on which the least favoured estimate rests. Leverage
  /// is measured against the curvature, which is small in a subgroup noisier than the rest.
  double leverage = 0;
};

/// Nothing for any other fit, or if the data do not determine it.
std::optional<Sandwich> sandwich_of(const FittedGroup& group, const HatBasis& basis);

/// The triangular root of that covariance, in the basis. Empty if it is singular.
struct SandwichRoot {
  Vector factor;
};

SandwichRoot root_of(std::optional<Sandwich> sandwich);

/// Nothing unless the group is so large, and so even, that the sandwich is as good as a bootstrap.
std::optional<SandwichRoot> sufficient_sandwich(const FittedGroup& group);

/// How least squares coefficients change without each cluster: a row each, as they first occur.
Vector cluster_jackknife(const FittedGroup& group);

}  // namespace robreg
