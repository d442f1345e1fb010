/// The tolerances that several solvers share. Sizes are in standard units, where data are near 1.
#pragma once

#include "numeric/basics.hpp"

namespace robreg {

/// Of the response's spread: half of a double's digits, which an exact fit keeps after squaring.
inline constexpr double zero_share = 1e-8;
inline constexpr double rounding_share_of_zero = 1e-6;
/// The relative rounding error of a sum of many terms.
inline constexpr double sum_rounding = 1e-13;
/// Scores that differ by less than this share are equal but for rounding.
inline constexpr double same_score = 1e-10;
/// Widens the bracket of an order statistic by this share, so that rounding cannot leave it out.
inline constexpr double bracket_slack = 1e-9;
/// Gross values are capped here, so that their squares can be summed and a zero weight gives 0.
inline constexpr double gross = 1e100;

/// Whether sums of products of these values with coefficients cannot overflow.
inline bool is_computable(Values values) {
  constexpr double largest = 1e250;
  return std::ranges::all_of(values, [](double value) { return std::abs(value) < largest; });
}

/// False for a fit through gross values, whose residuals could overflow.
inline bool is_usable(Values coef) {
  constexpr double largest = 1e50;
  return std::ranges::all_of(coef, [](double value) { return std::abs(value) < largest; });
}

/// In standard errors: how far from its minimum a rough replicate may stop.
inline constexpr double rough_tolerance = 0.02;

}  // namespace robreg
