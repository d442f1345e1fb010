/// The linear approximations of rank fits, for errors whose law may differ from row to row.
#pragma once

#include "inference/hat_basis.hpp"

namespace robreg {

struct RankInfluence {
  /// Each row's influence on the coefficients, in the basis.
  Columns influence;
  /// How fast each row's score rises with its residual, with a mean of 1.
  Vector curvatures;
};

/// For a fit that reports its `rank_scores`. Nothing if its residuals are too tied to have a
/// density.
std::optional<RankInfluence> rank_influence(const FittedGroup& group, const HatBasis& basis);

/// Each row's influence, in the basis, on a line through the median of the pairwise slopes and the
/// median residual. Nothing if too many of those slopes are equal.
std::optional<RankInfluence> median_slope_influence(const FittedGroup& group,
                                                    const HatBasis& basis);

/// Whether the residuals are spread evenly over distances like a standard error, and not in clumps,
/// as those of a rounded outcome are. Only then is that approximation good.
bool has_smooth_residuals(const FittedGroup& group);

}  // namespace robreg
