/// The fits that other estimators start from, or hand over to.
#pragma once

#include "model/solver.hpp"

namespace robreg {

std::unique_ptr<Solver> lts_start(bool reweight);
std::unique_ptr<Solver> s_start();
std::unique_ptr<Solver> mm_start();
/// The MM-estimator for a heavily tied outcome.
SharedEstimator tied_mm_estimator(double cutoff);

}  // namespace robreg
