#pragma once

#include "model/intercept.hpp"
#include "numeric/checks.hpp"
#include "statistics/scale.hpp"

namespace robreg {

/// Moves slopes towards a fixed point, keeping y - X b up to date. Full steps can cycle, so the
/// step is halved from time to time.
class DampedIteration {
 public:
  /// `round` computes the full steps and hands each to `move`. Returns whether it converged.
  /// Pass the final slopes to `refuse_if_diverged`.
  template <class Round>
  bool run(const CountedSample& sample, std::span<double> coef, Round round) {
    slope_residuals(sample, coef, residuals_);
    const Vector& spreads = sample.design->spreads;
    for (int count = 0; count < 3 * rounds_per_halving; ++count) {
      const double damping = std::ldexp(1.0, -(count / rounds_per_halving));
      bool settled = true;
      round(residuals_.data(), [&](size_t j, double step) {
        coef[j] += damping * step;
        padded_add(residuals_.data(), -damping * step, sample.column(j), sample.stride());
        settled = settled && std::abs(step) * spreads[j] <= settled_move * spreads.back();
      });
      if (settled) return true;
      if (!is_usable(sample.slopes(coef))) break;
    }
    return false;
  }

 private:
  static constexpr int rounds_per_halving = 200;
  /// In spreads of the response: a tenth of what counts as zero.
  static constexpr double settled_move = 1e-9;

  Vector residuals_;
};

/// An iteration towards a fixed point minimises nothing, and so can end far from the data. Such a
/// fit is known by leaving its residuals much more spread out than the outcome was.
inline void refuse_if_diverged(const CountedSample& sample, Values coef,
                               std::string_view estimator) {
  constexpr double most_growth = 2;
  Vector buffer;
  Workspace work;
  const Weighted residuals = slope_residuals(sample, coef, buffer);
  if (all_finite({residuals.values, residuals.size})) {
    const double size = spread(residuals, work);
    // The mean distance is the larger measure where ties make the MAD small.
    const Weighted y = sample.weighted(sample.y());
    if (size <= most_growth * sample.design->spreads.back() ||
        size <= most_growth * mean_distance(y, work.select.median(y))) {
      return;
    }
  }
  throw InputError("the " + std::string(estimator) +
                   " fit diverged, as it can when columns are strongly related, such as those of a "
                   "spline; use the estimator 'mm' or 'rank'");
}

}  // namespace robreg
