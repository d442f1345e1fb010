#pragma once

#include "model/solver.hpp"

namespace robreg {

/// The MM-estimator for a heavily tied outcome, from the fit of `start`.
SharedEstimator tied_mm_estimator(const SharedEstimator& start, double cutoff);

}  // namespace robreg
