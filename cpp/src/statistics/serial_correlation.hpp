/// What correlation between successive values does to the variance of Kendall's score. Both rules
/// take the centred ranks of the residuals from Sen's line, in order of time and padded with a pack
/// of zeros.
#pragma once

#include "numeric/basics.hpp"

namespace robreg {

struct SerialEffect {
  /// Of the variance.
  double factor = 1;
  /// Those of a variance that is as uncertain as this factor.
  double df = infinity;
  /// The lag-1 correlation of an AR(1) series with the same factor.
  double correlation = not_a_number;
};

/// Fits an AR(1) model, and corrects it by the next few partial autocorrelations. A long series
/// may also have a slow component.
SerialEffect autoregressive_effect(Values scores, Vector& scratch);

/// Hamed and Rao (1998), in quadratic time. The factor can be negative.
SerialEffect hamed_rao_effect(Values scores);

}  // namespace robreg
