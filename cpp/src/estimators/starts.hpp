/// The fits that other estimators start from.
#pragma once

#include "model/solver.hpp"

namespace robreg {

std::unique_ptr<Solver> lts_start(bool reweight);
std::unique_ptr<Solver> s_start();
std::unique_ptr<Solver> mm_start();

}  // namespace robreg
