#pragma once

#include "model/solver.hpp"

namespace robreg {

/// The MM-estimator for a heavily tied outcome.
SharedEstimator tied_mm_estimator(double cutoff);

}  // namespace robreg
