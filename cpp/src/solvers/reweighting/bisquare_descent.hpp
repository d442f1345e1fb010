#pragma once

#include "solvers/reweighting/bisquare.hpp"

namespace robreg {

/// The steps of one descent to a minimum of the sum of rho. Where that sum is nearly flat or curves
/// down, as it does in a few of many small levels, Newton's method fails and reweighting creeps. A
/// long descent therefore mixes their two curvatures, in the manner of Marquardt (1963).
class BisquareDescent {
 public:
  /// After a Newton step shorter than `chord_move` limits, the next reuses its matrix. That is far
  /// cheaper with many coefficients, but gains digits more slowly. If it is positive, a costly
  /// matrix of reweighting is reused too.
  explicit BisquareDescent(double chord_move = 0) : chord_move_(chord_move) {}

  /// Reweighted least squares or, once `close` to a minimum, Newton's method, which ends at the
  /// same point in a tenth of the steps. Updates the residuals, and returns how far they moved.
  /// `number` counts the steps of this descent from 0.
  double step(const Sample& sample, double limit, int number, bool close, std::span<double> coef,
              Residuals& residuals);

 private:
  double weigh(const Sample& sample, double limit, const Residuals& residuals);
  std::optional<double> try_newton(const Sample& sample, double limit, const double* curvatures,
                                   double rho, std::span<double> coef, Residuals& residuals);

  double chord_move_;
  bool has_matrix_ = false;
  double last_move_ = 0;
  /// The share of the reweighting's curvature.
  double damping_ = 1;
  Vector weights_;
  Vector curvatures_;
  Vector scores_;
  Vector trial_;
  Vector anchored_;
  LeastSquares least_squares_;
};

}  // namespace robreg
