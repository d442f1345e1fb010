#pragma once

#include "numeric/basics.hpp"

namespace robreg {

/// The point of a polytope nearest to the origin (Wolfe 1976), or one near enough that the whole
/// polytope lies beyond half of it. `extreme(v)` gives the vertex with the least product with v.
/// It stops at a length of `zero`.
Vector nearest_point(Vector vertex, const std::function<Vector(Values)>& extreme, double zero);

}  // namespace robreg
