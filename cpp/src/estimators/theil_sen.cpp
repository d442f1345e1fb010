/// The median of pairwise slopes (Theil 1950; Sen 1968), or their Harrell-Davis median (Wilcox and
/// Clark 2013). Several predictors are back-fitted.
#include "estimators/shared/damped_iteration.hpp"
#include "estimators/shared/windowed.hpp"

namespace robreg {
namespace {

class TheilSen final : public Solver {
 public:
  explicit TheilSen(Intercept::Rule rule) : harrell_davis_(rule.harrell_davis), intercept_(rule) {}

  bool solve(const Sample& sample, std::span<double> coef) override {
    predictors_.resize(sample.k());
    for (size_t j = 1; j < sample.k(); ++j) {
      predictors_[j].assign(sample.weighted(sample.column(j)), sorter_);
      coef[j] = slope(j, sample.y(), {});
    }
    const auto sweep = [&](const double* residuals, auto move) {
      for (size_t j = 1; j < sample.k(); ++j) move(j, slope(j, residuals, 0));
    };
    const bool converged = sample.k() == 2 || iteration_.run(sample, coef, sweep);
    intercept_.set(sample, coef);
    return converged;
  }

 private:
  double slope(size_t j, const double* y, std::optional<double> guess) {
    slopes_.start(predictors_[j], y, guess);
    return harrell_davis_ ? slopes_.harrell_davis_median() : slopes_.median();
  }

  bool harrell_davis_;
  Intercept intercept_;
  std::vector<TiedRanks> predictors_;
  Sorter sorter_;
  PairSlopes slopes_;
  DampedIteration iteration_;
};

SharedEstimator make(OptionReader& options, SlopeRule rule) {
  const std::string intercept = options.take<std::string>("intercept").value_or("joint");
  require(intercept == "joint" || intercept == "separate",
          "intercept must be 'joint' or 'separate'");
  const Intercept::Rule centre{rule == SlopeRule::harrell_davis, intercept == "separate"};
  return windowed_estimator(factory_of<TheilSen>(centre), rule, centre);
}

}  // namespace

SharedEstimator make_theil_sen(OptionReader& options) { return make(options, SlopeRule::median); }

SharedEstimator make_theil_sen_hd(OptionReader& options) {
  return make(options, SlopeRule::harrell_davis);
}

}  // namespace robreg
