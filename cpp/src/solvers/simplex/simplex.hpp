#pragma once

#include "model/sample.hpp"

namespace robreg {

/// Minimises the check loss of quantile regression exactly. It walks from one fit through k rows to
/// the next along the steepest edge, as far as the loss falls (Barrodale and Roberts 1973).
class Simplex {
 public:
  /// Starts from `coef`. `held_gradient` is the weighted sum of the predictors, times q or q - 1,
  /// of further rows whose residuals keep their signs; it may be empty. False if there is no
  /// minimum.
  bool minimise(const Sample& sample, double q, Values held_gradient, std::span<double> coef);

 private:
  struct Edge {
    size_t place;
    double sign;
    /// The loss's derivative along it.
    double slope;
  };

  void find_signed_residuals(std::span<double> coef);
  std::optional<Edge> choose_edge(Values held_gradient);
  std::optional<Index> walk(const Edge& edge);
  void exchange(size_t place, Index row);
  void basis_row(size_t place, double* row) const;
  void solve_basis(Values right, double* solution) const;

  const Sample* sample_ = nullptr;
  double q_ = 0;
  size_t pivots_ = 0;
  /// The rows that the fit passes through. At first each place is vacant, and holds a coefficient.
  std::vector<Index> basis_;
  Vector targets_;
  /// Row `place` is the step that raises that basis row's fitted value by 1, and no other's.
  Vector steps_;
  Vector residuals_;
  Vector scores_;
  Vector gradient_;
  Vector breaks_;
  Vector break_weights_;
  std::vector<Index> break_rows_;
  Vector small_;
  Selector select_;
};

}  // namespace robreg
