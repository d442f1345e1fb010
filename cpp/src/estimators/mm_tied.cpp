/// MM for ratings, counts, floors and yes/no outcomes.
///
/// There a flat line passes through half of the rows, so that the S scale is 0 or nearly so. The
/// last stage therefore takes its scale from pairs of rows whose outcomes differ. That scale keeps
/// every ordinary value, and so seldom rejects a leverage point: Mallows's weights do that. For
/// overdispersed counts the scale is widened, or their long tail would pass for outliers.
#include <set>

#include "estimators/starts.hpp"
#include "solvers/reweighting/fixed_scale.hpp"
#include "statistics/scale.hpp"
#include "statistics/untied_pairs.hpp"

namespace robreg {
namespace {

// Qn (Rousseeuw and Croux 1993) is a multiple of the first quartile of the pairs' distances.
constexpr double qn_share = 0.25;
// This share of the untied pairs are one step apart, on any scale of up to 40 steps.
constexpr double step_share = 0.05;
// A geometric count's tail is kept at about 2.5 times Qn, and a longer one at this many times.
constexpr double widening_per_overdispersion = 4;
constexpr double most_widening = 3;
constexpr int most_rounds = 1000;
constexpr double scale_tolerance = 1e-6;

class TiedMm final : public Solver {
 public:
  explicit TiedMm(double cutoff) : cutoff_(cutoff) {}

  bool solve(const CountedSample& sample, std::span<double> coef) override {
    start_->solve(sample, coef);
    leverage_ = LeverageWeights(sample);
    find_step(sample, sample.unscaled(sample.k(), outcomes_));
    if (step_ == 0 && !sample.design->has_intercept) {
      // Such a model need not fit a constant outcome.
      residuals_.update(sample, coef.data());
      find_step(sample, residuals_.values());
    }
    scale_ = qn_ = 0;
    if (step_ == 0 || is_exact_sloped_fit(sample, coef)) return true;
    const Sample& weighted = leverage_.apply(sample);
    scale_ = first_scale(sample, coef);
    const bool converged = descend_at_qn(weighted, coef);
    qn_ = scale_;
    residuals_.update(sample, coef.data());
    const double widening = widening_per_overdispersion * overdispersion(weighted);
    if (!(widening > 1)) return converged;
    scale_ *= std::min(widening, most_widening);
    return descent_.descend(weighted, scale_, cutoff_, coef) && converged;
  }

  void describe(Report& report) override {
    const CountedSample& sample = report.sample();
    const Residuals& residuals = report.residuals();
    const double limit = std::max(cutoff_ * scale_, sample.zero());
    Vector weights = bisquare_weights(sample, residuals, limit);
    double total = 0;
    double squares = 0;
    for (size_t i = 0; i < sample.rows(); ++i) {
      weights[i] *= leverage_.of(sample, i);
      if (!(weights[i] > 0)) continue;
      total += sample.weights()[i] * weights[i];
      squares += sample.weights()[i] * weights[i] * square(residuals.values()[i]);
    }
    // The scale of the last stage would overstate the residuals, and their MADN can be 0.
    report.set_scale(total > 0 ? std::sqrt(squares / total) : 0);
    report.set_outlier_scale(scale_);
    report.set_robustness_weights(weights.data());
    report.set_objective(sum_rho(leverage_.apply(sample), residuals, limit).rho, 0);
    report.add_influence("scale_influence", qn_ > step_ + sample.zero()
                                                ? pairs_.influence(residuals.values(), qn_share)
                                                : Vector(sample.rows(), 0));
    report.add_length("last_scale", scale_);
    report.add_constants("last_cutoff", {cutoff_});
    report.set_curvatures(bisquare_curvatures(sample, residuals, limit));
    // A quartile of the distances between unequal rows.
    report.add_length("event", qn_ / qn_factor);
  }

 private:
  double scale_of(const double* values) {
    return std::max(step_, qn_factor * pairs_.distance_quantile(values, qn_share));
  }

  double residual_scale(const Sample& sample, Values coef) {
    residuals_.update(sample, coef.data());
    return scale_of(residuals_.values());
  }

  /// Where ratings pile up at both ends, a start can put one group on each end. Its residuals are
  /// then small, and would shut out the rest. So if its fitted values lie in clumps, the scale
  /// comes down from that of the outcomes.
  double first_scale(const CountedSample& sample, Values coef) {
    const double own = residual_scale(sample, coef);
    Vector fitted(sample.rows());
    for (size_t i = 0; i < sample.rows(); ++i)
      fitted[i] = residuals_.fitted()[i] / sample.factor(i);
    if (qn_scale(sample.weighted(fitted.data()), work_) > own) return own;
    return std::max(own, scale_of(sample.unscaled(sample.k(), outcomes_)));
  }

  /// Solves for the fit and the scale of its residuals together.
  bool descend_at_qn(const Sample& sample, std::span<double> coef) {
    bool converged = descent_.run(sample, sample, scale_, cutoff_, coef);
    // Tied data have many equally good starts. Solving for the scale forgets which one it was.
    double low = 0;
    double high = infinity;
    for (int round = 0; round < most_rounds; ++round) {
      const double next = residual_scale(sample, coef);
      (next > scale_ ? low : high) = scale_;
      if (std::min(std::abs(next - scale_), high - low) <= scale_tolerance * scale_) {
        return converged;
      }
      // Qn is jagged, so plain iteration can cycle. Bisection takes over from too long a step.
      scale_ = std::abs(next - scale_) < (high - low) / 2 ? next : midpoint(low, high);
      converged = descent_.descend(sample, scale_, cutoff_, coef);
    }
    return false;
  }

  /// The variance beyond a Poisson count's, over the squared mean: a negative binomial's 1 / size.
  /// The mean is counted from the nearer end of the outcomes. All is weighted as in the fit, so
  /// that outliers cannot make room for themselves.
  double overdispersion(const Sample& sample) {
    const double* outcomes = sample.unscaled(sample.k(), outcomes_);
    Vector weights = bisquare_weights(sample, residuals_, cutoff_ * scale_);
    double total = 0;
    double least = infinity;
    double most = -infinity;
    for (size_t i = 0; i < sample.rows(); ++i) {
      if (!(weights[i] > 0)) continue;
      weights[i] *= sample.weights()[i];
      total += weights[i];
      least = std::min(least, outcomes[i]);
      most = std::max(most, outcomes[i]);
    }
    double mean = 0;
    double variance = 0;
    for (size_t i = 0; i < sample.rows(); ++i) {
      if (!(weights[i] > 0)) continue;
      mean += weights[i] / total * outcomes[i];
      variance += weights[i] / total * square(residuals_.values()[i]);
    }
    const double height = std::min(mean - least, most - mean);
    return height > sample.zero() ? (variance - step_ * height) / square(height) : 0;
  }

  /// Rounding to a step leaves errors of its size, however many rows lie on the fit.
  void find_step(const CountedSample& sample, const double* outcomes) {
    pairs_.assign(sample.weighted(outcomes));
    step_ = pairs_.distance_quantile(outcomes, step_share);
    // On a longer scale, about twice as many pairs are one step apart as are tied.
    const double tied = pairs_.tied_share();
    if (tied > 0 && tied < step_share) step_ = pairs_.distance_quantile(outcomes, tied);
  }

  /// Whether unequal outcomes lie on the fit, and the other rows are not just a step off it.
  bool is_exact_sloped_fit(const CountedSample& sample, Values coef) {
    residuals_.update(sample, coef.data());
    if (pairs_.distance_quantile(residuals_.values(), qn_share) > sample.zero()) return false;
    double off = 0;
    double one_step_off = 0;
    for (size_t i = 0; i < sample.rows(); ++i) {
      const double size = residuals_.sizes()[i];
      if (size <= sample.zero()) continue;
      off += sample.weights()[i];
      if (size <= step_ * sample.factor(i) + sample.zero()) one_step_off += sample.weights()[i];
    }
    if (off > 0 && !holds_outcome_to_spare(sample, coef)) return false;
    return off < sample.total / 2 && one_step_off <= qn_share * off;
  }

  /// With a slope for each outcome but one, any outcomes lie on a fit: those of a factor's levels.
  bool holds_outcome_to_spare(const CountedSample& sample, Values coef) {
    const double* outcomes = sample.unscaled(sample.k(), outcomes_);
    std::set<double> held;
    for (size_t i = 0; i < sample.rows(); ++i) {
      if (residuals_.sizes()[i] <= sample.zero()) held.insert(outcomes[i]);
    }
    size_t slopes = 0;
    for (const size_t j : sample.predictor_columns()) {
      if (std::abs(coef[j]) * sample.design->spreads[j] > sample.zero()) ++slopes;
    }
    return held.size() > slopes + 1;
  }

  std::unique_ptr<Solver> start_ = s_start();
  double cutoff_;
  double step_ = 0;
  double qn_ = 0;
  double scale_ = 0;
  LeverageWeights leverage_;
  FixedScaleDescent descent_;
  UntiedPairs pairs_;
  Residuals residuals_;
  Vector outcomes_;
  Workspace work_;
};

}  // namespace

SharedEstimator tied_mm_estimator(double cutoff) { return estimator_of<TiedMm>(cutoff); }

}  // namespace robreg
