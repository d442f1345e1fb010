/// Tied outcomes: how heavy the ties are, and what they do to a fit built on medians.
#pragma once

#include "numeric/basics.hpp"
#include "robreg/estimator.hpp"

namespace robreg {

enum class Ties : std::uint8_t {
  few,
  pin_a_median,
  /// They do that, and most values lie near one end of the range, as larger counts do.
  near_an_end,
  heavy
};

Ties outcome_ties(const Data& data);

/// Whether many pairs of rows have the same outcome or the same residual.
bool moves_in_steps(const Data& data, Values residuals);

/// Whether replicates stay put or jump a step: also where only some of them would tie the
/// residuals, because the outcome is rounded to a step that is not small beside the residuals.
bool has_lumpy_replicates(const Data& data, Values residuals);

/// Whether a fit ties the residuals of many unequal rows, and so sits on a step.
bool is_pinned(const Data& data, Values residuals);

/// The factors of the rows' losses, which add up to the number of observations.
Vector loss_weights(const Data& data);

}  // namespace robreg
