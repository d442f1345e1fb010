#include "solvers/simplex/quantile_solver.hpp"

#include <algorithm>

#include "robreg/random.hpp"

namespace robreg {

// In standard units. A gross response must not drag the start so far that digits are lost.
constexpr double lowest_start = -1e3;
// A band takes in every row that lies on the fit but for rounding.
constexpr double narrowest_band = 1e-11;

bool QuantileSolver::minimise(const Sample& sample, double q, std::span<double> coef) {
  // From below all rows, so that an offset does not decide between equal minima.
  std::ranges::fill(coef, 0);
  if (sample.design->has_intercept) {
    const Values y(sample.unscaled(sample.k(), scores_), sample.rows());
    sample.intercept(coef) = std::max(std::ranges::min(y), lowest_start) - 1;
  }
  const auto rows = static_cast<double>(sample.rows());
  double size = std::cbrt(square(rows * static_cast<double>(sample.k())));
  if (4 * size < rows && rows > 2000) {
    RandomStream random;
    rows_.resize(static_cast<size_t>(size));
    for (size_t i = 0; i < rows_.size(); ++i) {
      rows_[i] =
          static_cast<Index>((static_cast<double>(i) + random.uniform()) / size * (rows - 1));
    }
    part_.take(sample, rows_);
    // Only a start: if it fails, as it does without a rare level, the bands go on from there.
    simplex_.minimise(part_, q, {}, coef);
    // How far an error in the coefficients can move each row's fit.
    row_lengths_.assign(sample.stride(), 0);
    for (size_t j = 0; j < sample.k(); ++j) {
      const double* column = sample.column(j);
      for (size_t i = 0; i < sample.rows(); ++i) row_lengths_[i] += square(column[i]);
    }
    for (double& length : row_lengths_) length = std::max(std::sqrt(length), epsilon);
    while (2 * size < rows) {
      size *= 2;
      if (solve_band(sample, q, size / rows * sample.total, coef)) return true;
    }
  }
  return simplex_.minimise(sample, q, {}, coef);
}

/// Solves for the rows nearest to the fit, with the others held on their sides. True if they stay
/// there.
bool QuantileSolver::solve_band(const Sample& sample, double q, double size,
                                std::span<double> coef) {
  residuals_.update(sample, coef.data());
  closeness_.resize(sample.rows());
  for (size_t i = 0; i < sample.rows(); ++i)
    closeness_[i] = residuals_.sizes()[i] / row_lengths_[i];
  const double edge =
      std::max(narrowest_band, select_.at(sample.weighted(closeness_.data()), size).value);
  scores_.assign(sample.stride(), 0);
  rows_.clear();
  for (Index i = 0; i < sample.rows(); ++i) {
    if (closeness_[i] <= edge) {
      rows_.push_back(i);
    } else {
      scores_[i] = sample.weights()[i] * (q - static_cast<double>(residuals_.values()[i] < 0));
    }
  }
  Vector held_gradient(sample.k());
  for (size_t j = 0; j < sample.k(); ++j)
    held_gradient[j] = padded_dot(scores_.data(), sample.column(j), sample.stride());
  part_.take(sample, rows_);
  Vector trial(coef.begin(), coef.end());
  if (!simplex_.minimise(part_, q, held_gradient, trial)) return false;
  std::ranges::copy(trial, coef.begin());
  residuals_.update(sample, coef.data());
  for (size_t i = 0; i < sample.rows(); ++i) {
    if (scores_[i] * residuals_.values()[i] < 0) return false;
  }
  return true;
}

}  // namespace robreg
