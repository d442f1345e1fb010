#pragma once

#include "solvers/reweighting/bisquare.hpp"

namespace robreg {

/// The steps of one descent to a minimum of the sum of rho. Where that sum is nearly flat or curves
/// down, as it does in a few of many small levels, Newton's method fails and reweighting creeps. A
/// long descent therefore mixes their two curvatures, in the manner of Marquardt (1963).
class BisquareDescent {
 public:
  /// As `BisquareSteps::step`. `number` counts the steps of this descent from 0.
  double step(const Sample& sample, double limit, int number, bool close, std::span<double> coef,
              Residuals& residuals);

 private:
  bool try_mixed_step(const Sample& sample, double limit, std::span<double> coef,
                      Residuals& residuals);

  /// The share of the reweighting's curvature.
  double damping_ = 1;
  BisquareSteps steps_;
  LeastSquares least_squares_;
};

}  // namespace robreg
