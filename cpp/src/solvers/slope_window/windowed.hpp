#pragma once

#include "model/intercept.hpp"
#include "model/solver.hpp"
#include "solvers/slope_window/slope_window.hpp"

namespace robreg {

struct WindowRecipe {
  SolverFactory make_solver;
  SlopeRule rule;
  Intercept::Rule intercept = {};
};

/// With one predictor, reads the resamples off a `SlopeWindow`. The solver does the few that miss
/// it.
Preparer by_window(const WindowRecipe& recipe);

inline SharedEstimator windowed_estimator(const WindowRecipe& recipe) {
  return solver_estimator(recipe.make_solver, {.prepare = by_window(recipe)});
}

}  // namespace robreg
