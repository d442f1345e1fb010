#pragma once

#include "robreg/estimator.hpp"

namespace robreg {

/// The last stage of an MM fit to the data.
struct LastStage {
  std::span<const double> coef;
  double scale = 0;
  double cutoff = 0;
  bool leverage_weights = false;
};

/// The coefficients of a resample under that stage alone, from the data's fit and at its scale.
///
/// A full refit needs a random search, and repeated rows let its scale implode, so that its
/// replicates vary far more than the estimate does.
std::unique_ptr<Prepared> prepare_fixed_scale(const Data& data, const LastStage& stage);

}  // namespace robreg
