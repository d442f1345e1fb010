#pragma once

#include "solvers/subset_search/staged_search.hpp"
#include "statistics/workspace.hpp"

namespace robreg {

/// What the starts of a high-breakdown regression are to make small.
struct ScreenLoss {
  /// The weight of the rows with the smallest residuals, whose squares LTS sums.
  double kept;
  /// For the M-scale in place of that sum: the bisquare's cutoff in scales, or else 0.
  double cutoff = 0;
  /// What the weighted sum of rho must come to.
  double rho_sum = 0;
};

/// Takes two steps from each elemental start, sixteen starts side by side in vector lanes. The
/// steps only rank the starts, so a residual quantile is found to 0.4%, on 16-bit keys.
class StartScreen {
 public:
  void run(const Sample& sample, ElementalFits& starts, const ScreenLoss& loss, Shortlist& best);

 private:
  void load(const Sample& sample);
  double key_unit(const Sample& sample, Values starts);
  void set_block(Values starts, std::span<const Index> chosen);
  void find_residuals();
  [[nodiscard]] LaneValues squared_quantiles();
  [[nodiscard]] LaneValues trimmed_sums(const LaneValues& limits) const;
  void keep_smallest(const LaneValues& limits);
  void weigh_by_bisquare(LaneValues& variances, bool newton);
  void step();
  LaneValues improve();
  [[nodiscard]] bool within(double radius, Values coef, Values other) const;

  ScreenLoss loss_{};
  size_t rows_ = 0;
  size_t k_ = 0;
  double total_ = 0;
  double least_square_ = 0;
  double per_unit_ = 1;
  std::int16_t kept_keys_ = 0;
  /// By row: the predictors with their leading 1, the response and the weight.
  Vector table_;
  std::vector<std::int16_t> key_weights_;
  /// These hold a value for each lane: by coefficient, by row, or by matrix entry.
  Vector coef_;
  Vector residuals_;
  Vector weights_;
  std::vector<std::int16_t> keys_;
  Vector gram_;

  Vector starts_;
  Vector improved_;
  Vector scores_;
  std::vector<Index> order_;
  Residuals plain_residuals_;
  Workspace work_;
};

}  // namespace robreg
