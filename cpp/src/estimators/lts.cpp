/// Least trimmed squares (Rousseeuw 1984), raw or reweighted.
#include "estimators/starts.hpp"
#include "numeric/moments.hpp"
#include "numeric/special.hpp"
#include "solvers/subset_search/concentration.hpp"
#include "solvers/subset_search/regression_search.hpp"
#include "solvers/subset_search/start_screen.hpp"

namespace robreg {
namespace {

/// The constants of a small-sample factor (Pison, Van Aelst and Willems 2002).
struct Correction {
  double a, b, g3, e3, g5, e5;

  [[nodiscard]] double factor(double n, double p) const {
    if (p == 1) return 1 - std::exp(a) / std::pow(n, b);
    const double v3 = g3 / std::pow(p, e3);
    const double v5 = g5 / std::pow(p, e5);
    return 1 - v3 * std::pow(v5 / v3, std::log(n / (3 * p * p)) / std::log(5.0 / 3));
  }
};

/// For the fractions 0.5 and 0.875.
using Corrections = std::array<Correction, 2>;
constexpr Corrections raw_corrections{
    {{0.630869, 0.650789, 0.746946, 0.562649, 0.535478, 0.543323},
     {0.565065, 1.030442, 0.458580, 1.122361, 0.267178, 1.102248}}};
constexpr Corrections reweighted_corrections{
    {{1.586097, 1.463402, 0.773366, 2.020140, 0.337572, 2.020375},
     {0.391654, 1.031675, 0.474175, 1.396817, 0.276640, 1.425432}}};

// With more rows the local optima lie too close together for perturbation to be worth its time.
constexpr size_t most_perturbed_rows = 3000;

// The root of the 97.5% point of chi-squared: rows within this many scales are refitted.
constexpr double reweighting_cutoff = 2.241403;

LaneValues two_c_steps(StartLanes& lanes) {
  for (int round = 0; round < 2; ++round) {
    lanes.keep_smallest(lanes.squared_quantiles());
    lanes.step();
  }
  return lanes.trimmed_sums(lanes.squared_quantiles());
}

struct Settings {
  std::optional<std::int64_t> count = {};
  double fraction = 0.5;
  bool reweight = false;
};

class Lts final : public Solver, private RegressionSearch {
 public:
  explicit Lts(Settings settings) : settings_(settings) {}

  bool solve(const CountedSample& sample, std::span<double> coef) override {
    choose_coverage(sample);
    Candidate best = minimise(sample, sample.is_line() ? 10 : 24);
    if (sample.rows() <= most_perturbed_rows) perturb(sample, best);
    std::ranges::copy(best.parameters, coef.begin());
    objective_ = best.score;
    if (settings_.reweight) reweight(sample, coef);
    return true;
  }

  void describe(Report& report) override {
    const CountedSample& sample = report.sample();
    const double* sizes = report.residuals().sizes();
    report.set_objective(objective_, 2);
    if (!settings_.reweight) {
      report.set_scale(raw_scale(sample));
      report.set_kept_copies(whole_rows_kept(sample, sizes));
      return;
    }
    double kept = 0;
    for (const double weight : weights_) kept += weight;
    const double root =
        weighted_length({sizes, weights_.data(), sample.rows(), kept}) / std::sqrt(kept - 1);
    report.set_scale(root * scale_factor(sample, kept, reweighted_corrections));
    report.set_kept_copies(weights_);
  }

 private:
  void choose_coverage(const CountedSample& sample) {
    require_spare_row(sample, "lts");
    const double n = sample.n();
    n_ = n;
    const auto k = static_cast<double>(sample.k());
    const double least = half_weight(sample);
    fraction_ = settings_.fraction;
    kept_ = guarded_floor(2 * least - n + 2 * (n - least) * fraction_);
    if (!settings_.count) return;
    kept_ = static_cast<double>(*settings_.count);
    require(n / 2 <= kept_ && kept_ <= n && kept_ > k,
            "h must lie between half and all of the rows, and exceed the number of coefficients");
    fraction_ = kept_ > least ? 0.5 + (kept_ - least) / (2 * (n - least)) : 0.5;
  }

  /// C-steps stop at the first of many neighbouring optima. A step with a few rows more or fewer
  /// leads on to others.
  void perturb(const CountedSample& sample, Candidate& best) {
    const double unit = std::ceil(std::sqrt(n_) / 8);
    Vector coef;
    for (const double rows : {4, -4, 2, -2, 1, -1}) {
      coef = best.parameters;
      concentrate(sample, std::clamp(kept_ + rows * unit, 1.0, n_), coef, 2);
      const double objective = concentrate(sample, kept_, coef, StagedSearch::to_convergence);
      if (objective < best.score * (1 - same_score)) best = {objective, coef};
    }
  }

  [[nodiscard]] double kept_of(const Sample& sample) const {
    return sample.total == n_ ? kept_ : std::floor(kept_ / n_ * sample.total);
  }

  void propose(const Sample& sample, ElementalFits& starts, Shortlist& best) override {
    // Hundreds of lines cover the plane so well that one which fits badly at once can be let go.
    // The trimmed sum of few rows is too rough for that.
    const bool preselect = sample.is_line() && sample.total > 100;
    screen_.run(sample, starts, {kept_of(sample), two_c_steps, preselect}, best);
  }

  double refine(const Sample& sample, std::span<double> coef, int steps,
                const Shortlist& /*known*/) override {
    return concentrate(sample, kept_of(sample), coef, steps);
  }

  double concentrate(const Sample& sample, double kept, std::span<double> coef, int steps) {
    residuals_.update(sample, coef.data());
    double objective = rows_.keep_smallest(sample, residuals_.sizes(), kept);
    // With many rows a C-step goes about a seventh of the way, so longer steps are tried first.
    double stretch = sample.rows() > 300 && steps > 2 ? 4 : 1;
    for (int step = 0; step < steps; ++step) {
      previous_.assign(coef.begin(), coef.end());
      least_squares_.reweighted_step(sample, rows_.weights(), residuals_, coef.data());
      trial_.assign(coef.begin(), coef.end());
      for (size_t j = 0; j < coef.size(); ++j)
        trial_[j] += (stretch - 1) * (coef[j] - previous_[j]);
      double lowered = rows_.keep_smallest(sample, residuals_.sizes(), kept,
                                           residuals_.update(sample, trial_.data()));
      if (stretch > 1 && !(lowered < objective)) {
        stretch = 1;
        lowered = rows_.keep_smallest(sample, residuals_.sizes(), kept,
                                      residuals_.update(sample, coef.data()));
      } else {
        std::ranges::copy(trial_, coef.begin());
      }
      const bool settled = stretch == 1 && !(lowered < objective * (1 - sum_rounding));
      objective = lowered;
      if (settled) break;
    }
    return objective;
  }

  /// Makes the root mean square of the `kept` smallest residuals estimate a normal error's
  /// deviation.
  [[nodiscard]] double scale_factor(const CountedSample& sample, double kept,
                                    const Corrections& table) const {
    const double n = sample.n();
    if (kept >= n) return 1;
    const double t = normal_quantile((n + kept) / (2 * n));
    const double consistency = 1 / std::sqrt(1 - 2 * n / kept * t * normal_density(t));
    // The constants were found with an intercept, whose place any other coefficient may take.
    const double p = std::max(static_cast<double>(sample.k()) - 1, 1.0);
    const double low = table[0].factor(n, p);
    const double high = table[1].factor(n, p);
    const double small_sample = fraction_ <= 0.875
                                    ? std::lerp(low, high, (fraction_ - 0.5) / 0.375)
                                    : std::lerp(high, 1.0, (fraction_ - 0.875) / 0.125);
    return n > 2 * (p + 1) && small_sample > 0 ? consistency / small_sample : consistency;
  }

  [[nodiscard]] double raw_scale(const CountedSample& sample) const {
    return std::sqrt(objective_ / kept_) * scale_factor(sample, kept_, raw_corrections);
  }

  void reweight(const CountedSample& sample, std::span<double> coef) {
    const double limit = std::max(reweighting_cutoff * raw_scale(sample), sample.zero());
    residuals_.update(sample, coef.data());
    weights_.resize(sample.stride());
    for (size_t i = 0; i < sample.stride(); ++i)
      weights_[i] = residuals_.sizes()[i] <= limit ? sample.weights()[i] : 0;
    for (int round = 0; round < 2; ++round) {
      least_squares_.reweighted_step(sample, weights_.data(), residuals_, coef.data());
      residuals_.update(sample, coef.data());
    }
  }

  [[nodiscard]] Vector whole_rows_kept(const CountedSample& sample, const double* sizes) const {
    std::vector<Index> order;
    Sorter().sort({sizes, sample.rows()}, order);
    Vector copies(sample.rows());
    double left = kept_;
    for (const Index i : order) {
      copies[i] = std::min(left, sample.weights()[i]);
      left -= copies[i];
    }
    return copies;
  }

  Settings settings_;
  double n_ = 0;
  double kept_ = 0;
  double fraction_ = 0;
  double objective_ = 0;
  StartScreen screen_;
  Concentration rows_;
  Vector weights_;
  Vector previous_;
  Vector trial_;
};

SharedEstimator make_lts(const Options& options) {
  Settings settings{.reweight = option<bool>(options, "reweight")};
  if (const auto h = options.find("h"); h != options.end()) {
    if (const auto* count = std::get_if<std::int64_t>(&h->second)) settings.count = *count;
    if (const auto* fraction = std::get_if<double>(&h->second)) settings.fraction = *fraction;
  }
  return estimator_of<Lts>(settings);
}

}  // namespace

std::unique_ptr<Solver> lts_start(bool reweight) {
  return std::make_unique<Lts>(Settings{.reweight = reweight});
}

Entry lts_entry() {
  return {.abilities = {.resists_leverage = true, .needs_intercept = false},
          .options = {{"h", OptionRule::Kind::rows, {}, 0.5, 1, "[]"},
                      {"reweight", OptionRule::Kind::flag, false}},
          .make = make_lts};
}

}  // namespace robreg
