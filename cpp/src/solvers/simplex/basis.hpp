#pragma once

#include "solvers/reweighting/metric.hpp"

namespace robreg {

/// The k rows that a fit passes through. Each has a place, and each place a step: the change of the
/// coefficients that raises its row's fitted value by 1, and no other's. At first all places are
/// vacant; their steps then span the directions that are still free.
///
/// A step has 2 k entries: the change, and then its image under the metric. Arrays with a value for
/// each place are padded.
class Basis {
 public:
  static constexpr Index vacant = std::numeric_limits<Index>::max();

  void reset(const Metric& metric, size_t k);

  [[nodiscard]] std::span<const Index> rows() const { return rows_; }
  [[nodiscard]] size_t vacancies() const { return vacancies_; }
  /// The predictors of a place's row.
  [[nodiscard]] const double* predictors(size_t place) const { return &predictors_[place * k_]; }
  /// Each step's product with the last gradient, and its squared length.
  [[nodiscard]] const double* gains() const { return gains_.data(); }
  [[nodiscard]] const double* lengths() const { return lengths_.data(); }

  void copy_step(size_t place, double sign, double* step) const;
  /// The first `out.size()` entries of the sum of the steps, each times its factor.
  void combine(const double* factors, std::span<double> out);

  /// Gives the place to a row that `step` moves and that leaves the other rows alone. Returns how
  /// far it moves that row. It overwrites `step`.
  double exchange(size_t place, const Sample& sample, Index row, double* step, Values gradient);
  void find_gains(Values gradient);

  /// Updates gather rounding error. This inverts the basis afresh if they have; false if it is
  /// singular. Vacancies prevent it, unless the metric is plain and each holds one coefficient.
  bool restore_accuracy();
  /// The coefficients that pass through the rows of a full basis.
  void solve(const Sample& sample, std::span<double> coef);

 private:
  /// Steps lie side by side in packs.
  [[nodiscard]] size_t at(size_t place, size_t entry) const {
    return (place / Pack::size * 2 * k_ + entry) * Pack::size + place % Pack::size;
  }

  const Metric* metric_ = nullptr;
  size_t k_ = 0;
  size_t vacancies_ = 0;
  std::vector<Index> rows_;
  Vector predictors_;
  Vector steps_;
  Vector gains_;
  Vector lengths_;
  Vector sums_;
  Vector factors_;
  Vector change_;
};

}  // namespace robreg
