/// The S-estimator (Rousseeuw and Yohai 1984), and the MM-estimator (Yohai 1987) that starts from
/// it.
#include "estimators/starts.hpp"
#include "numeric/special.hpp"
#include "solvers/reweighting/bisquare_descent.hpp"
#include "solvers/subset_search/regression_search.hpp"
#include "solvers/subset_search/start_screen.hpp"

namespace robreg {
namespace {

// Steps shorter than this many limits are close enough to a minimum for Newton's method.
constexpr double close_move = 0.01;
// After two steps no line is so far from its optimum as to make up this ratio of variances.
constexpr double hopeless_ratio = 1.2;
// In scales: starts this close share a basin, and descents this close end at the same optimum.
constexpr double basin_radius = 0.15;
constexpr double same_optimum = 1e-3;
// In standard units. A larger limit comes from a gross fit, and is no guess for the next.
constexpr double largest_guess = 1e3;
constexpr double best_breakdown = 0.5;

class SEstimator final : public Solver, private RegressionSearch {
 public:
  SEstimator(double breakdown, double cutoff) : breakdown_(breakdown), cutoff_(cutoff) {}

  bool solve(const CountedSample& sample, std::span<double> coef) override {
    require_spare_row(sample, "an S or MM fit");
    rho_share_ = breakdown_ * (1 - static_cast<double>(sample.k()) / sample.n());
    n_ = sample.n();
    whole_target_ = breakdown_ * sample.residual_df();
    limit_ = 0;
    const Candidate best = minimise(sample, sample.is_line() ? 5 : 8);
    std::ranges::copy(best.parameters, coef.begin());
    limit_ = best.score * cutoff_;
    scale_ = refine(sample, coef, StagedSearch::to_convergence, Shortlist(0));
    if (scale_ == 0) fit_zero_rows(sample, coef);
    solution_.assign(coef.begin(), coef.end());
    return scale_ == 0 || move_ <= irls_tolerance * scale_;
  }

  void describe(Report& report) override {
    describe_start(report, cutoff_);
    report.set_objective(scale_, 1);
  }

  /// What S and MM report alike, for the cutoff of the final weights.
  void describe_start(Report& report, double final_cutoff) {
    report.set_scale(scale_);
    report.set_robustness_weights(
        bisquare_weights(report.sample(), report.residuals(), final_cutoff * scale_).data());
    residuals_.update(report.sample(), solution_.data());
    report.add_residuals("start_residuals", residuals_);
    report.add_influence("scale_influence",
                         limit_influence(report.sample(), residuals_, cutoff_ * scale_));
    report.add_constants("tuning", {cutoff_, final_cutoff, breakdown_});
  }

  [[nodiscard]] double scale() const { return scale_; }

  /// Goes on from the solution, at its scale, to a local minimum for another cutoff.
  bool descend(const CountedSample& sample, double cutoff, std::span<double> coef) {
    double move = infinity;
    for (int step = 0; step < irls_steps && move > irls_tolerance * scale_; ++step) {
      move =
          steps_.step(sample, cutoff * scale_, step, move < close_move * scale_, coef, residuals_);
    }
    return move <= irls_tolerance * scale_;
  }

 private:
  [[nodiscard]] double target(const Sample& sample) const {
    return sample.total == n_ ? whole_target_ : rho_share_ * sample.total;
  }

  void propose(const Sample& sample, ElementalFits& starts, Shortlist& best) override {
    const double kept = std::ceil(sample.total - target(sample));
    const double quantile = normal_quantile(std::min(0.99, (1 + kept / sample.total) / 2));
    const auto two_steps = [&, per_square = 1 / square(quantile)](StartLanes& lanes) {
      LaneValues variances = lanes.squared_quantiles();
      for (double& value : variances) value *= per_square;
      for (int round = 0; round < 2; ++round) {
        lanes.weigh_by_bisquare(cutoff_, target(sample), variances, /*newton=*/false);
        lanes.step();
      }
      for (int round = 0; round < 3; ++round)
        lanes.weigh_by_bisquare(cutoff_, target(sample), variances, /*newton=*/true);
      return variances;
    };
    // Hundreds of lines cover the plane so well that the poor ones can be let go early.
    const bool line = sample.is_line();
    screen_.run(sample, starts,
                {kept, two_steps, line, line ? hopeless_ratio : infinity, basin_radius}, best);
  }

  double refine(const Sample& sample, std::span<double> coef, int steps,
                const Shortlist& known) override {
    residuals_.update(sample, coef.data());
    if (!(limit_ > 0 && limit_ < largest_guess)) limit_ = cutoff_;
    move_ = infinity;
    for (int step = 0;; ++step) {
      limit_ = solve_limit(sample, residuals_, target(sample), limit_);
      const double scale = limit_ / cutoff_;
      if (scale <= sample.zero()) return 0;
      if (step == steps || move_ <= irls_tolerance * scale) return scale;
      if (near_known(sample, coef, known)) return not_a_number;
      move_ = steps_.step(sample, limit_, step, step == 0 || move_ < 10 * close_move * limit_, coef,
                          residuals_);
    }
  }

  static bool near_known(const Sample& sample, Values coef, const Shortlist& known) {
    return std::ranges::any_of(known.entries, [&](const Candidate& optimum) {
      double distance = 0;
      for (size_t j = 0; j < sample.k(); ++j) distance += std::abs(coef[j] - optimum.parameters[j]);
      return distance < same_optimum * optimum.score;
    });
  }

  /// The search stops as soon as the residuals count as zero, which leaves the last digits open.
  void fit_zero_rows(const CountedSample& sample, std::span<double> coef) {
    const Vector weights = weights_within(sample, residuals_.sizes(), cutoff_ * sample.zero());
    least_squares_.reweighted_step(sample, weights.data(), residuals_, coef.data());
    residuals_.update(sample, coef.data());
  }

  double breakdown_;
  double cutoff_;
  double rho_share_ = 0;
  double n_ = 0;
  double whole_target_ = 0;
  double limit_ = 0;
  double scale_ = 0;
  double move_ = 0;
  Vector solution_;
  StartScreen screen_;
  BisquareDescent steps_;
};

class MmEstimator final : public Solver {
 public:
  explicit MmEstimator(double cutoff) : cutoff_(cutoff) {}

  bool solve(const CountedSample& sample, std::span<double> coef) override {
    const bool start_converged = start_.solve(sample, coef);
    return start_.scale() == 0 || (start_.descend(sample, cutoff_, coef) && start_converged);
  }

  void describe(Report& report) override {
    start_.describe_start(report, cutoff_);
    report.add_length("last_scale", start_.scale());
    report.add_constants("last_cutoff", {cutoff_});
    const CountedSample& sample = report.sample();
    // In an exact fit every residual that is not zero counts in full.
    const double limit = start_.scale() > 0 ? cutoff_ * start_.scale() : sample.zero();
    report.set_objective(sum_rho(sample, report.residuals(), limit).rho, 0);
    report.set_curvatures(bisquare_curvatures(sample, report.residuals(), limit));
  }

 private:
  SEstimator start_{best_breakdown, half_breakdown_cutoff};
  double cutoff_;
};

SharedEstimator make_s(const Options& options) {
  const double breakdown = option<double>(options, "breakdown");
  return estimator_of<SEstimator>(breakdown, cutoff_for_breakdown(breakdown));
}

SharedEstimator make_mm(const Options& options) {
  const double cutoff = cutoff_for_efficiency(option<double>(options, "efficiency"));
  return option<bool>(options, "tied") ? tied_mm_estimator(cutoff)
                                       : estimator_of<MmEstimator>(cutoff);
}

}  // namespace

std::unique_ptr<Solver> s_start() {
  return std::make_unique<SEstimator>(best_breakdown, half_breakdown_cutoff);
}

std::unique_ptr<Solver> mm_start() {
  return std::make_unique<MmEstimator>(default_efficiency_cutoff);
}

Entry s_entry() {
  return {
      .abilities = {.resists_leverage = true,
                    .needs_intercept = false,
                    .takes_sampling_weights = true},
      .options = {{"breakdown", OptionRule::Kind::number, best_breakdown, 0, best_breakdown, "(]"}},
      .make = make_s};
}

Entry mm_entry() {
  return {.abilities = {.resists_leverage = true,
                        .is_quick = true,
                        .needs_intercept = false,
                        .takes_sampling_weights = true},
          .options = {{"efficiency", OptionRule::Kind::number, default_efficiency, 0, 1},
                      {"tied", OptionRule::Kind::flag, false}},
          .make = make_mm};
}

}  // namespace robreg
