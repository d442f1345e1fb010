/// Quantile regression (Koenker and Bassett 1978).
#include "model/solver.hpp"
#include "solvers/simplex/quantile_solver.hpp"

namespace robreg {
namespace {

class Quantile final : public Solver {
 public:
  explicit Quantile(double q) : q_(q) {}

  bool solve(const Sample& sample, std::span<double> coef) override {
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

SharedEstimator make_quantile(OptionReader& options) {
  const double q = options.number("q", 0.5);
  require(q > 0 && q < 1, "q must lie strictly between 0 and 1");
  return estimator_of<Quantile>(q);
}

}  // namespace robreg
