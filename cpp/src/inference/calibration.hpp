/// What stands between a bootstrap's replicates and the law of the estimate.
#pragma once

#include "inference/hat_basis.hpp"
#include "robreg/sampler.hpp"

namespace robreg {

/// The factor by which replicates overstate the estimate's variance.
///
/// Their variance has a part L that is linear in the counts, and a rest N. Resampling overstates
/// the rest (Efron and Stein 1981), which is large with few rows a coefficient, with heavy tails,
/// and for an estimator that jumps between minima. For least squares the bias cancels to first
/// order in N / L, and so the factor is 1 + (N / L)^2. For a rough fit it
/// does not cancel, and up to N = L the factor lies half way from that to 1 + N / L. Both are
/// bounded, since N / L is also large where L came out small by chance, as it does with a few
/// clusters.
///
/// `deviations` are those of the replicates `drawn` from the estimate, in the basis. If they are
/// `matched`, they depend on the rows of other groups too, so that equal rows differ.
double overdispersion(const FittedGroup& group, const HatBasis& basis, const Columns& deviations,
                      bool matched, std::span<const size_t> drawn, const Sampler& sampler,
                      DrawId id);

/// Keeps what `overdispersion` should judge by. A small level's coefficient jumps as resamples lose
/// the level, which says nothing about the other coefficients.
void to_basis_without_small_levels(const Data& data, const HatBasis& basis, Columns& deviations);

/// An estimate's standard error, and those that fit the two sides of its law.
struct Spread {
  double se = 0;
  double below = 0;
  double above = 0;
  /// What the number of replicates alone would allow.
  double df = infinity;
};

/// Each side's standard error puts the normal law's 2.5% point on that of the replicates. Further
/// out their tails are too heavy to follow.
///
/// Student's t on `df` will widen both. But where a few rows have more say than the rest, resamples
/// that lose them have given the replicates heavy tails already. What those exceed the normal law's
/// by is taken off, up to `share_in_tails` of the logarithm of Student's widening.
Spread split_spread(Values deviations, double df = infinity, double share_in_tails = 0);

}  // namespace robreg
