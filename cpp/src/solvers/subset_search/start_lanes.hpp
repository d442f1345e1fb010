#pragma once

#include "model/sample.hpp"
#include "numeric/linear_algebra.hpp"

namespace robreg {

/// Solves, in each lane, the system whose lower triangle is followed by its right side as row k.
/// An unknown that the others make redundant gets 0.
ROBREG_INLINE void solve_lanes(double* gram, size_t k, size_t q) {
  const auto at = [=](size_t a, size_t b) { return lanes_at(gram, a * k + b, q); };
  // L D L', with L D in the lower triangle, L' in the upper and 1 / D on the diagonal.
  for (size_t a = 0; a <= k; ++a) {
    for (size_t b = 0; b <= a && b < k; ++b) {
      Pack entry = at(a, b);
      for (size_t c = 0; c < b; ++c) entry = entry - at(a, c) * at(c, b);
      if (b == a) entry = if_less(least_pivot_share * at(a, a), entry, 1.0 / entry);
      set_lanes(gram, a * k + b, q, entry);
      if (b < a && a < k) set_lanes(gram, b * k + a, q, entry * at(b, b));
    }
  }
  for (size_t a = k; a-- > 0;) {
    Pack value = at(k, a) * at(a, a);
    for (size_t b = a + 1; b < k; ++b) value = value - at(a, b) * at(k, b);
    set_lanes(gram, k * k + a, q, value);
  }
}

/// Sixteen starts of a regression side by side in vector lanes. Their steps only rank the starts,
/// so a residual quantile is found to 0.4%, on 16-bit keys.
class StartLanes {
 public:
  /// `starts` holds k coefficients each, and must stay valid. `kept` is the quantile, as a weight.
  void load(const Sample& sample, Values starts, double kept);
  /// Puts the chosen starts into the lanes.
  void choose(std::span<const Index> chosen);
  [[nodiscard]] double coef(size_t j, size_t lane) const { return coef_[j * lane_count + lane]; }

  /// For each lane, a bound just above the smallest squared residuals of the kept weight.
  [[nodiscard]] LaneValues squared_quantiles();
  /// The sum of the kept squares, with an error of second order in that of the limit.
  [[nodiscard]] LaneValues trimmed_sums(const LaneValues& limits) const;
  void keep_smallest(const LaneValues& limits);
  /// Sets the weights from the squared scales, then moves those a step towards the M-scale's, at
  /// which rho sums to `target`.
  void weigh_by_bisquare(double cutoff, double target, LaneValues& variances, bool newton);
  /// One step of weighted least squares in every lane.
  void step();
  /// Whether two fits differ by less than the radius, on average over a few rows.
  [[nodiscard]] bool within(double radius, Values coef, Values other) const;

 protected:
  void load_rows(const Sample& sample, double kept);
  /// Fills that many rows of `gram_`, under the lanes' weights.
  void sum_products(size_t count);

  size_t rows_ = 0;
  size_t k_ = 0;
  bool has_ones_ = true;
  double total_ = 0;
  double kept_ = 0;
  double least_square_ = 0;
  double per_unit_ = 1;
  std::int16_t kept_keys_ = 0;
  /// By row: the model matrix, the response and the weight.
  Vector table_;
  std::vector<std::int16_t> key_weights_;
  /// These hold a value for each lane: by row, or by matrix entry.
  Vector residuals_;
  Vector weights_;
  std::vector<std::int16_t> keys_;
  Vector gram_;

 private:
  double key_unit(const Sample& sample);
  void find_residuals();
  template <bool has_ones>
  void subtract_fits();

  /// For each column of the model matrix, the rows in which it is not 0: few, for a dummy.
  std::vector<std::vector<Index>> nonzero_;
  Values starts_;
  Vector coef_;
  Residuals plain_residuals_;
  Selector select_;
};

}  // namespace robreg
