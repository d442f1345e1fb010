/// Rows among which a rare event happens not to occur show no variance, in any resample or
/// sandwich.
#pragma once

#include "inference/hat_basis.hpp"

namespace robreg {

/// The principal directions that vary less than one `event` on a typical row would make them, each
/// as long as the missing standard deviation. The rows of `deviations` are in the basis, and their
/// weighted outer products about their mean, over `divisor`, sum to the covariance.
std::vector<Vector> unseen_directions(const HatBasis& basis, double event, Columns deviations,
                                      double divisor);

/// Makes up what replicates miss in those directions with normal noise.
void add_unseen_events(const HatBasis& basis, double event, RandomStream stream,
                       Columns& deviations);

}  // namespace robreg
