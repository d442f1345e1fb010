#pragma once

#include "solvers/reweighting/absorbed_equations.hpp"

namespace robreg {

/// Weighted least squares as a step from the current coefficients, so that iterations correct their
/// own rounding error. All arrays are padded, and weights include the rows' own.
class LeastSquares {
 public:
  /// Adds the step that solves Z' diag(curvature) Z step = Z' score. False, with nothing changed,
  /// if that matrix is not safely positive definite, lost levels of a large factor apart.
  bool newton_step(const Sample& sample, const double* curvature, const double* score,
                   double* coef);

  /// Right after such a step, for a model that is not a line: another with the same matrix.
  void chord_step(const Sample& sample, const double* score, double* coef);

  /// A Newton step for weights that are not negative, and scores that are weights times residuals.
  /// It always succeeds, and leaves alone a coefficient that the weighted rows do not determine.
  /// Returns whether they determine all.
  bool step(const Sample& sample, const double* weights, const double* score, double* coef);

  /// Forms the scores and takes a `step`, or with `same_matrix` a chord step.
  bool reweighted_step(const Sample& sample, const double* weights, const Residuals& residuals,
                       double* coef, bool same_matrix = false);

  /// A whole fit, which leaves its residuals behind. Returns whether the rows determine it.
  bool fit(const Sample& sample, const double* weights, std::span<double> coef,
           Residuals& residuals);

 private:
  AbsorbedEquations absorbed_;
  Vector gram_;
  Vector step_;
  Vector score_;
  Vector scratch_;
};

/// The lower triangle of Z' diag(weights) Z, and Z' score, for a table's first `k` columns.
void normal_equations(const Columns& table, size_t k, const double* weights, const double* score,
                      double* gram, double* right);

/// The weights, with a trace for each row that has none. While the scores of those rows are 0, this
/// only holds in place a level that has lost all its rows, and spares a step the QR decomposition.
const double* anchored(const Sample& sample, const double* weights, Vector& buffer);

/// Whether forming the matrix costs as much as several chord steps.
inline bool has_costly_matrix(const Sample& sample) {
  constexpr size_t least_columns = 24;
  return sample.k() - sample.large_factor.count >= least_columns;
}

/// Iterations stop when no fitted value moves by more than this many scales.
inline constexpr double irls_tolerance = 1e-9;
inline constexpr int irls_steps = 2000;
/// In scales. It gives Huber's estimate 95% efficiency under normal errors.
inline constexpr double huber_bend = 1.345;

}  // namespace robreg
