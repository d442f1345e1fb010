#pragma once

#include "numeric/basics.hpp"

namespace robreg {

struct LocalMinimum {
  Vector point;
  double value;
  bool converged;
};

/// Nelder and Mead's (1965) search from the origin, with first steps of 1, down to a simplex of
/// size `tolerance`.
LocalMinimum nelder_mead(const std::function<double(Values)>& objective, size_t dimension,
                         double tolerance);

}  // namespace robreg
