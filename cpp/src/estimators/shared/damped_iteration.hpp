#pragma once

#include <algorithm>

#include "estimators/shared/sample.hpp"

namespace robreg {

/// Moves slopes towards a fixed point, keeping y - X b up to date. Full steps can cycle, so the
/// step is halved every 200 rounds.
class DampedIteration {
 public:
  /// `round` computes the full steps and hands each to `move`. Returns whether it converged.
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

}  // namespace robreg
