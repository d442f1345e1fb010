#pragma once

#include "estimators/shared/intercept.hpp"
#include "estimators/shared/slope_window.hpp"
#include "estimators/shared/solver.hpp"

namespace robreg {

/// An estimator whose resamples, with one predictor, are read off a `SlopeWindow`. The solver does
/// everything else, and the few resamples that miss the window.
SharedEstimator windowed_estimator(SolverFactory factory, SlopeRule rule,
                                   Intercept::Rule intercept);

}  // namespace robreg
