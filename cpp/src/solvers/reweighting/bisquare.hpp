/// Tukey's bisquare: rho(u) = 1 - (1 - u^2)^3 and w(u) = (1 - u^2)^2 up to |u| = 1, where u is a
/// residual over the `limit`, a cutoff times the scale.
#pragma once

#include "solvers/reweighting/least_squares.hpp"

namespace robreg {

/// The cutoff at which the normal mean of rho is `breakdown`.
double cutoff_for_breakdown(double breakdown);
inline double half_breakdown_cutoff() {
  static const double cutoff = cutoff_for_breakdown(0.5);
  return cutoff;
}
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
Vector limit_influence(const Sample& sample, const Residuals& residuals, double limit);

/// The weight of one copy of each row.
Vector bisquare_weights(const Sample& sample, const Residuals& residuals, double limit);

/// Steps that lower the sum of rho at a fixed limit.
class BisquareSteps {
 public:
  /// Reweighted least squares or, once `close` to a minimum, Newton's method, which ends at the
  /// same point in a tenth of the steps. Updates the residuals, and returns how far they moved.
  double step(const Sample& sample, double limit, bool close, std::span<double> coef,
              Residuals& residuals);

 private:
  Vector weights_;
  Vector curvatures_;
  Vector scores_;
  Vector trial_;
  LeastSquares least_squares_;
};

}  // namespace robreg
