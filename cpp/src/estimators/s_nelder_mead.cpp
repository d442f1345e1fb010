/// A local search, from the MM slopes, for the least percentage bend midvariance of the residuals.
#include "estimators/starts.hpp"
#include "model/intercept.hpp"
#include "numeric/nelder_mead.hpp"
#include "parallel/interrupt.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

// The size of the simplex at which a search ends, in first steps.
constexpr double simplex_tolerance = 1e-7;
// A search is repeated while it lowers the scale by more than this share.
constexpr double least_search_gain = 1e-9;

class SNelderMead final : public Solver {
 public:
  bool solve(const CountedSample& sample, std::span<double> coef) override {
    start_->solve(sample, coef);
    const size_t p = sample.p();
    const double residual_spread = spread(slope_residuals(sample, coef, residuals_), work_);
    Vector steps(p);
    for (size_t j = 0; j < p; ++j)
      steps[j] = 0.1 * residual_spread / spread(sample.weighted(sample.predictor(j)), work_);
    Vector trial(sample.k());
    const std::span<double> slopes = sample.slopes(coef);
    const auto scale_at = [&](Values offsets) {
      for (size_t j = 0; j < p; ++j) sample.slopes(trial)[j] = slopes[j] + offsets[j] * steps[j];
      allow_interrupt(sample.rows() * p);
      const double scale =
          percentage_bend_scale(slope_residuals(sample, trial, residuals_), 0.2, work_);
      return std::isnan(scale) ? infinity : scale;
    };
    scale_ = scale_at(Vector(p, 0));
    bool converged = true;
    for (int search = 0; search <= 10 && scale_ > sample.zero(); ++search) {
      const LocalMinimum found = nelder_mead(scale_at, p, simplex_tolerance);
      converged = found.converged;
      if (!(found.value < scale_ * (1 - least_search_gain))) break;
      scale_ = found.value;
      for (size_t j = 0; j < p; ++j) slopes[j] += found.point[j] * steps[j];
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
