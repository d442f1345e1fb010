/// A local search, from the MM slopes, for the least percentage bend midvariance of the residuals.
#include "estimators/starts.hpp"
#include "model/intercept.hpp"
#include "numeric/nelder_mead.hpp"
#include "parallel/interrupt.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

class SNelderMead final : public Solver {
 public:
  bool solve(const Sample& sample, std::span<double> coef) override {
    start_->solve(sample, coef);
    const size_t p = sample.k() - 1;
    const double residual_spread = spread(slope_residuals(sample, coef, residuals_), work_);
    Vector steps(p);
    for (size_t j = 0; j < p; ++j)
      steps[j] = 0.1 * residual_spread / spread(sample.weighted(sample.column(j + 1)), work_);
    Vector trial(p + 1);
    const auto scale_at = [&](Values offsets) {
      for (size_t j = 0; j < p; ++j) trial[j + 1] = coef[j + 1] + offsets[j] * steps[j];
      allow_interrupt(sample.rows() * p);
      const double scale =
          percentage_bend_scale(slope_residuals(sample, trial, residuals_), 0.2, work_);
      return std::isnan(scale) ? infinity : scale;
    };
    scale_ = scale_at(Vector(p, 0));
    bool converged = true;
    for (int search = 0; search <= 10 && scale_ > sample.zero(); ++search) {
      const LocalMinimum found = nelder_mead(scale_at, p, 1e-7);
      converged = found.converged;
      if (!(found.value < scale_ * (1 - 1e-9))) break;
      scale_ = found.value;
      for (size_t j = 0; j < p; ++j) coef[j + 1] += found.point[j] * steps[j];
    }
    require(std::isfinite(scale_),
            "the percentage bend midvariance of the residuals is undefined: they are too tied");
    intercept_.set(sample, coef);
    return converged;
  }

  void describe(Report& report) override {
    report.set_scale(scale_);
    report.set_objective(square(scale_), 2);
  }

 private:
  std::unique_ptr<Solver> start_ = mm_start();
  double scale_ = 0;
  Vector residuals_;
  Workspace work_;
  Intercept intercept_;
};

}  // namespace

Entry s_nelder_mead_entry() {
  return {.abilities = {.resists_leverage = true}, .make = without_options<SNelderMead>};
}

}  // namespace robreg
