#pragma once

#include "model/intercept.hpp"
#include "model/solver.hpp"
#include "solvers/slope_window/slope_window.hpp"

namespace robreg {

/// An estimator whose resamples, with one predictor, are read off a `SlopeWindow`. The solver does
/// everything else, and the few resamples that miss the window.
SharedEstimator windowed_estimator(SolverFactory factory, SlopeRule rule,
                                   Intercept::Rule intercept);

}  // namespace robreg
