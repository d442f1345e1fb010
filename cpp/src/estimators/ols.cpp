#include "model/solver.hpp"
#include "numeric/moments.hpp"
#include "solvers/reweighting/least_squares.hpp"

namespace robreg {
namespace {

class Ols final : public Solver {
 public:
  bool solve(const CountedSample& sample, std::span<double> coef) override {
    require_spare_row(sample, "ols");
    require(least_squares_.fit(sample, sample.weights(), coef, residuals_),
            "the predictors are all but collinear, or one row dwarfs the others");
    return true;
  }

  void describe(Report& report) override {
    const CountedSample& sample = report.sample();
    const double length = weighted_length(sample.weighted(report.residuals().values()));
    report.set_objective(square(length), 2);
    report.set_scale(length / std::sqrt(sample.residual_df()));
  }

 private:
  LeastSquares least_squares_;
  Residuals residuals_;
};

}  // namespace

Entry ols_entry() {
  return {.abilities = {.moves_in_steps = false,
                        .is_quick = true,
                        .needs_intercept = false,
                        .takes_sampling_weights = true},
          .make = without_options<Ols>};
}

}  // namespace robreg
