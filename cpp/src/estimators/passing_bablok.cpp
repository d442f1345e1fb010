/// The shifted median of the pairwise slopes (Passing and Bablok 1983), for comparing two methods
/// of measurement.
#include "solvers/slope_window/windowed.hpp"
#include "statistics/correlation.hpp"
#include "statistics/shifted_slopes.hpp"

namespace robreg {
namespace {

// Kendall's score this many standard deviations below 0 shows that y falls with x.
constexpr double plain_fall = 2;
constexpr const char* not_rising =
    "passing_bablok supposes that the outcome rises with the predictor, and here it does not; use "
    "theil_sen";

class PassingBablok final : public Solver {
 public:
  bool solve(const CountedSample& sample, std::span<double> coef) override {
    slopes_.assign(sample.weighted(sample.predictor(0)), sample.y(), sample.design->unit_ratio);
    sample.slopes(coef)[0] = slopes_.median();
    require(std::isfinite(sample.slopes(coef)[0]), not_rising);
    intercept_.set(sample, coef);
    return true;
  }

  void describe(Report& report) override {
    const size_t rows = report.sample().rows();
    const Untied all = Untied::all(static_cast<double>(rows));
    const double score =
        kendall_score({report.sample().predictor(0), rows}, {report.sample().y(), rows});
    require(score > -plain_fall * std::sqrt(kendall_variance(all, all)), not_rising);
  }

 private:
  ShiftedSlopes slopes_;
  Intercept intercept_;
};

SharedEstimator make_passing_bablok(const Options& /*options*/) {
  return windowed_estimator(factory_of<PassingBablok>(), SlopeRule::shifted_median, {});
}

}  // namespace

Entry passing_bablok_entry() {
  return {.abilities = {.resists_leverage = true,
                        .is_equivariant = false,
                        .is_quick = true,
                        .most_predictors = 1},
          .make = make_passing_bablok};
}

}  // namespace robreg
