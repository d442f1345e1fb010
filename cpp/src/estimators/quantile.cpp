/// Quantile regression (Koenker and Bassett 1978).
#include "model/solver.hpp"
#include "solvers/simplex/quantile_solver.hpp"

namespace robreg {
namespace {

class Quantile final : public Solver {
 public:
  explicit Quantile(double q) : q_(q) {}

  bool solve(const CountedSample& sample, std::span<double> coef) override {
    return solver_.minimise(sample, q_, coef);
  }

  void describe(Report& report) override {
    const double* residuals = report.residuals().values();
    double loss = 0;
    for (size_t i = 0; i < report.sample().rows(); ++i) {
      loss += report.sample().weights()[i] * residuals[i] *
              (q_ - static_cast<double>(residuals[i] < 0));
    }
    report.set_objective(loss, 1);
  }

 private:
  double q_;
  QuantileSolver solver_;
};

}  // namespace

Entry quantile_entry() {
  return {.abilities = {.needs_intercept = false, .takes_sampling_weights = true},
          .options = {{"q", OptionRule::Kind::number, 0.5, 0, 1}},
          .make = [](const Options& options) {
            return estimator_of<Quantile>(option<double>(options, "q"));
          }};
}

}  // namespace robreg
