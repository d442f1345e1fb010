#pragma once

#include "robreg/estimator.hpp"

namespace robreg {

enum class DefaultEstimator : std::uint8_t {
  mm,
  theil_sen,
  /// Ties would pin the slope of Theil-Sen.
  mm_for_ties,
  /// Ties would collapse MM's usual scale.
  tied_mm,
  /// A few rows hold so much of the sampling weight that MM would fit them alone.
  huber
};

/// The one rule, from the model's shape and the outcome's ties. `for_slope` says that the call has
/// no use for the height of the line.
DefaultEstimator choose_estimator(std::span<const Data> groups, bool for_slope);

std::shared_ptr<const Estimator> make_estimator(DefaultEstimator choice);

}  // namespace robreg
