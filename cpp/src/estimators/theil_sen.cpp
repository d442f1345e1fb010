/// The median of pairwise slopes (Theil 1950; Sen 1968), or their Harrell-Davis median (Wilcox and
/// Clark 2013). Several predictors are back-fitted.
#include "numeric/moments.hpp"
#include "solvers/back_fitting/damped_iteration.hpp"
#include "solvers/slope_window/windowed.hpp"

namespace robreg {
namespace {

// Predictors are decorrelated above these: once back-fitting has failed, or from the start.
constexpr double high_correlation = 0.95;
constexpr double same_ranking = 0.99;

/// The largest absolute correlation between two predictors.
double closest_pair(const Sample& table) {
  double closest = 0;
  for (const size_t a : table.predictor_columns()) {
    for (size_t b = table.first_predictor(); b < a; ++b) {
      closest = std::max(closest, std::abs(weighted_correlation(table.weighted(table.column(a)),
                                                                table.column(b))));
    }
  }
  return closest;
}

class TheilSen final : public Solver {
 public:
  explicit TheilSen(Intercept::Rule rule) : rule_(rule), intercept_(rule) {}

  bool solve(const CountedSample& sample, std::span<double> coef) override {
    predictors_.resize(sample.k());
    for (const size_t j : sample.predictor_columns())
      predictors_[j].assign(sample.weighted(sample.column(j)));
    const bool ranked_alike = sample.p() > 1 && two_rank_alike(sample);
    bool converged = !ranked_alike && back_fit(sample, coef);
    if (ranked_alike || (!converged && closest_pair(sample) > high_correlation)) {
      converged = fit_decorrelated(sample, coef);
    }
    if (sample.p() > 1) refuse_if_diverged(sample, coef, "back-fitted Theil-Sen");
    intercept_.set(sample, coef);
    return converged;
  }

  void describe(Report& report) override {
    if (report.sample().is_line() && !rule_.separate) report.add_constants("median_slope", {1});
  }

 private:
  bool back_fit(const CountedSample& sample, std::span<double> coef) {
    for (const size_t j : sample.predictor_columns()) coef[j] = slope(j, sample.y(), {});
    const auto sweep = [&](const double* residuals, auto move) {
      for (const size_t j : sample.predictor_columns()) move(j, slope(j, residuals, 0));
    };
    return sample.p() == 1 || iteration_.run(sample, coef, sweep);
  }

  /// A slope is 0 when Kendall's score is, and that sees only the order of a predictor. So x and
  /// its square give one equation for two slopes, and back-fitting stops at any of its solutions.
  bool two_rank_alike(const CountedSample& sample) {
    ranks_ = sample;
    for (const size_t j : sample.predictor_columns())
      std::ranges::copy(predictors_[j].ranks, ranks_.column(j));
    return closest_pair(ranks_) > same_ranking;
  }

  /// Takes out of each predictor its own lines on those before it, and fits the same model to the
  /// rest.
  bool fit_decorrelated(const CountedSample& sample, std::span<double> coef) {
    const size_t k = sample.k();
    const size_t first = sample.first_predictor();
    CountedSample rest = sample;
    Vector taken(k * k);
    for (size_t j = first; j < k; ++j) {
      for (size_t l = first; l < j; ++l) {
        taken[j * k + l] = slope(l, rest.column(j), {});
        padded_add(rest.column(j), -taken[j * k + l], rest.column(l), rest.stride());
      }
      predictors_[j].assign(rest.weighted(rest.column(j)));
      require(predictors_[j].pairs > 0 && all_finite({rest.column(j), rest.rows()}),
              "the predictors are all but collinear");
    }
    const bool converged = back_fit(rest, coef);
    for (size_t j = k - 1; j > first; --j) {
      for (size_t l = first; l < j; ++l) coef[l] -= coef[j] * taken[j * k + l];
    }
    return converged;
  }

  double slope(size_t j, const double* y, std::optional<double> guess) {
    slopes_.start(predictors_[j], y, guess);
    return rule_.harrell_davis ? slopes_.harrell_davis_median() : slopes_.median();
  }

  Intercept::Rule rule_;
  Intercept intercept_;
  std::vector<TiedRanks> predictors_;
  Sample ranks_;
  PairSlopes slopes_;
  DampedIteration iteration_;
};

template <SlopeRule rule>
SharedEstimator make_theil_sen(const Options& options) {
  const Intercept::Rule centre{.harrell_davis = rule == SlopeRule::harrell_davis,
                               .separate = option<std::string>(options, "intercept") == "separate"};
  return windowed_estimator(factory_of<TheilSen>(centre), rule, centre);
}

template <SlopeRule rule>
Entry entry_for() {
  return {.abilities = {.resists_leverage = true, .is_back_fitted = true, .is_quick = true},
          .options = {choice_option("intercept", {"joint", "separate"})},
          .make = make_theil_sen<rule>};
}

}  // namespace

Entry theil_sen_entry() { return entry_for<SlopeRule::median>(); }
Entry theil_sen_hd_entry() { return entry_for<SlopeRule::harrell_davis>(); }

}  // namespace robreg
