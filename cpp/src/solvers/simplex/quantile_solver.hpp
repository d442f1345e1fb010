#pragma once

#include "solvers/simplex/simplex.hpp"

namespace robreg {

/// Exact quantile regression. With many rows it solves a subsample first, and then only the rows
/// near that fit, until the signs of the others prove it right (Portnoy and Koenker 1997).
class QuantileSolver {
 public:
  bool minimise(const Sample& sample, double q, std::span<double> coef);

 private:
  bool solve_band(const Sample& sample, double q, double size, std::span<double> coef);

  Simplex simplex_;
  Sample part_;
  Residuals residuals_;
  std::vector<Index> rows_;
  Vector row_lengths_;
  Vector closeness_;
  Vector scores_;
  Selector select_;
};

}  // namespace robreg
