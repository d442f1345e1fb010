/// Tukey's bisquare: rho(u) = 1 - (1 - u^2)^3 and w(u) = (1 - u^2)^2 up to |u| = 1, where u is a
/// residual over the `limit`, a cutoff times the scale.
#pragma once

#include "solvers/reweighting/least_squares.hpp"

namespace robreg {

/// The default cutoffs are fixed to the last digit, on which a fit to tied data can turn.
inline constexpr double half_breakdown_cutoff = 1.5476449809282244;
inline constexpr double default_efficiency = 0.95;
inline constexpr double default_efficiency_cutoff = 4.685064948543373;

/// The cutoff at which the normal mean of rho is `breakdown`.
double cutoff_for_breakdown(double breakdown);

/// The cutoff that gives this efficiency under normal errors.
double cutoff_for_efficiency(double efficiency);

struct RhoSums {
  double rho;
  /// The derivative of `rho` in the logarithm of 1 / limit^2.
  double slope;
};

RhoSums sum_rho(const Sample& sample, const Residuals& residuals, double limit);

/// The limit at which rho sums to `target`, from a positive guess; 0 if the fit is exact.
double solve_limit(const Sample& sample, const Residuals& residuals, double target, double guess);

/// How much one more copy of each row would raise the logarithm of that limit.
Vector limit_influence(const CountedSample& sample, const Residuals& residuals, double limit);

/// The weight of one copy of each row.
Vector bisquare_weights(const Sample& sample, const Residuals& residuals, double limit);

/// Each row's psi'(u) / w(u), or 0 if it is rejected.
Vector bisquare_curvatures(const Sample& sample, const Residuals& residuals, double limit);

}  // namespace robreg
