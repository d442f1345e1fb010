/// Rank regression (Jaeckel 1972), at the exact minimum of the dispersion.
#include <numbers>

#include "numeric/special.hpp"
#include "solvers/dispersion/dispersion_descent.hpp"
#include "solvers/simplex/quantile_solver.hpp"
#include "solvers/slope_window/windowed.hpp"

namespace robreg {
namespace {

struct Scores {
  std::string_view name;
  ScoreFunction function;
};

constexpr std::array<Scores, 4> score_functions{{
    {"wilcoxon",
     {[](double u) { return 2 * std::numbers::sqrt3 * (u - 0.5); },
      [](double u) { return std::numbers::sqrt3 * square(u - 0.5); }}},
    {"sign",
     {[](double u) { return static_cast<double>(u > 0.5) - static_cast<double>(u < 0.5); },
      [](double u) { return std::abs(u - 0.5); }}},
    {"normal", {normal_quantile, [](double u) { return -normal_density(normal_quantile(u)); }}},
    {"bent",
     {[](double u) { return (std::min(6 * u - 2, 1.0) - 0.25) / std::sqrt(15.0 / 16); },
      [](double u) {
        return (3 * square(std::min(u - 0.5, 0.0)) + 0.75 * u) / std::sqrt(15.0 / 16);
      }}},
}};

class Rank final : public Solver {
 public:
  explicit Rank(Scores scores, Vector rough_start = {})
      : sign_scores_(scores.name == "sign"),
        scores_(scores.function),
        descent_(std::move(rough_start)) {}

  bool solve(const CountedSample& sample, std::span<double> coef) override {
    scores_.set_size(sample);
    bool converged = true;
    if (sample.is_line()) {
      line_.start(scores_, sample.counted(sample.predictor(0)), sample.y());
      const double lowest = line_.lowest_minimiser();
      sample.slopes(coef)[0] = midpoint(lowest, line_.highest_minimiser());
    } else if (sign_scores_) {
      // Their dispersion is the least sum of absolute residuals.
      converged = median_regression_.minimise(sample, 0.5, coef);
    } else {
      converged = descent_.minimise(sample, scores_, sample.slopes(coef));
    }
    intercept_.set(sample, coef);
    return converged;
  }

  void describe(Report& report) override {
    const Counted residuals = report.sample().counted(report.residuals().values());
    Order order;
    Sorter().sort({residuals.values, residuals.size}, order);
    report.set_objective(scores_.weigh(residuals, order), 1);
    // Sign scores rise only at the median, where too few rows lie to show a sandwich.
    if (sign_scores_) return;
    Vector scores(residuals.size);
    scores_.assign(residuals, order, scores.data());
    for (size_t i = 0; i < scores.size(); ++i) scores[i] /= residuals.weights[i];
    report.add_influence("rank_scores", scores);
  }

 private:
  bool sign_scores_;
  RankScores scores_;
  DispersionLine line_;
  DispersionDescent descent_;
  QuantileSolver median_regression_;
  Intercept intercept_;
};

class RankEstimator final : public SolverEstimator {
 public:
  explicit RankEstimator(Scores scores)
      : SolverEstimator(factory_of<Rank>(scores)), scores_(scores) {}

  [[nodiscard]] std::unique_ptr<Prepared> prepare(const Data& data) const override {
    if (scores_.name != "wilcoxon") return SolverEstimator::prepare(data);
    return windowed_estimator(factory_of<Rank>(scores_), SlopeRule::wilcoxon, {})->prepare(data);
  }

  [[nodiscard]] std::unique_ptr<Prepared> prepare_roughly(const Data& data) const override {
    if (data.predictors == 1) return prepare(data);
    return estimator_of<Rank>(scores_, rough_start(data))->prepare(data);
  }

 private:
  Scores scores_;
};

SharedEstimator make_rank(const Options& options) {
  return std::make_shared<RankEstimator>(
      find_named(score_functions, option<std::string>(options, "scores"), "scores"));
}

}  // namespace

Entry rank_entry() {
  std::vector<std::string> names(score_functions.size());
  std::ranges::transform(score_functions, names.begin(), &Scores::name);
  return {.abilities = {.is_quick = true},
          .options = {choice_option("scores", names)},
          .make = make_rank};
}

}  // namespace robreg
