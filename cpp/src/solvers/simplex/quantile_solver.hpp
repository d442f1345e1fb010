#pragma once

#include "solvers/simplex/band.hpp"

namespace robreg {

/// Exact quantile regression, with no start given. With many rows it starts from the fit of a
/// subsample, or of the quantile before, and solves a band around that.
class QuantileSolver {
 public:
  bool minimise(const Sample& sample, double q, std::span<double> coef);
  /// `coef` gets k values for each quantile. They are found fastest in ascending order.
  bool minimise(const Geometry& geometry, Values quantiles, std::span<double> coef);

 private:
  bool solve_all_rows(const Sample& sample, const Metric& metric, double q, std::span<double> coef);
  void find_start(const Sample& sample, const Metric& metric, double q, std::span<double> coef);

  Metric metric_;
  Simplex simplex_;
  Residuals residuals_;
  Vector column_sums_;
  Vector scores_;
  Selector select_;
};

/// The weighted sum of the check loss.
double check_loss(const Weighted& residuals, double q);

}  // namespace robreg
