#pragma once

#include <algorithm>
#include <string>

#include "model/intercept.hpp"
#include "numeric/checks.hpp"
#include "statistics/scale.hpp"

namespace robreg {

/// Moves slopes towards a fixed point, keeping y - X b up to date. Full steps can cycle, so the
/// step is halved every 200 rounds.
class DampedIteration {
 public:
  /// `round` computes the full steps and hands each to `move`. Returns whether it converged.
  /// Pass the final slopes to `refuse_if_diverged`.
  template <class Round>
  bool run(const Sample& sample, std::span<double> coef, Round round) {
    residuals_.assign(sample.y(), sample.y() + sample.stride());
    for (size_t j = 1; j < sample.k(); ++j)
      padded_add(residuals_.data(), -coef[j], sample.column(j), sample.stride());
    const Vector& spreads = sample.frame->spreads;
    for (int count = 0; count < 600; ++count) {
      const double damping = std::ldexp(1.0, -(count / 200));
      bool settled = true;
      round(residuals_.data(), [&](size_t j, double step) {
        coef[j] += damping * step;
        padded_add(residuals_.data(), -damping * step, sample.column(j), sample.stride());
        settled = settled && std::abs(step) * spreads[j] <= 1e-9 * spreads.back();
      });
      if (settled) return true;
      if (std::ranges::any_of(coef.subspan(1), [](double b) { return !(std::abs(b) < 1e50); }))
        break;
    }
    return false;
  }

 private:
  Vector residuals_;
};

/// An iteration towards a fixed point minimises nothing, and so can end far from the data. Such a
/// fit is known by leaving its residuals much more spread out than the outcome was.
inline void refuse_if_diverged(const Sample& sample, Values coef, std::string_view estimator) {
  constexpr double most_growth = 2;
  Vector buffer;
  Workspace work;
  const Weighted residuals = slope_residuals(sample, coef, buffer);
  if (all_finite({residuals.values, residuals.size})) {
    const double size = spread(residuals, work);
    // The mean distance is the larger measure where ties make the MAD small.
    const Weighted y = sample.weighted(sample.y());
    if (size <= most_growth * sample.frame->spreads.back() ||
        size <= most_growth * mean_distance(y, work.select.median(y))) {
      return;
    }
  }
  throw InputError("the " + std::string(estimator) +
                   " fit diverged, as it can when columns are strongly related, such as those of a "
                   "spline; use the estimator 'mm' or 'rank'");
}

}  // namespace robreg
