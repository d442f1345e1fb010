/// Huber's M-estimator (1973) and its generalisations, which also weigh a row by its leverage.
#include <utility>

#include "model/solver.hpp"
#include "parallel/helpers.hpp"
#include "solvers/reweighting/least_squares.hpp"

namespace robreg {
namespace {

enum class Kind : std::uint8_t { huber, schweppe, mallows };

constexpr double normal_upper_quartile = 0.6744897501960817;
// Huber's own estimate is defined with the rounded value.
constexpr double rounded_upper_quartile = 0.6745;
// A row that alone determines a coefficient has leverage 1, but needs some weight.
constexpr double least_freedom = 1e-14;
// Steps that shrink by less than this need a fresh matrix.
constexpr double least_gain = 0.5;

/// The sum of the steps to come if they shrink as the last did, with a margin.
double steps_ahead(double move, double last_move) {
  constexpr double margin = 4;
  return move < last_move ? margin * square(move) / (last_move - move) : infinity;
}

/// Row i has the weight heights[i] min(1, bends[i] scale / |residual|).
class Huber final : public Solver {
 public:
  /// With a `start` near the solution it only comes close, in steps that share their matrix.
  Huber(Kind kind, double bend, Vector start = {})
      : kind_(kind), bend_(bend), start_(std::move(start)) {}

  bool solve(const CountedSample& sample, std::span<double> coef) override {
    set_row_constants(sample);
    const bool rough = !start_.empty();
    if (rough) {
      std::ranges::copy(start_, coef.begin());
      residuals_.update(sample, coef.data());
    } else {
      least_squares_.fit(sample, sample.weights(), coef, residuals_);
    }
    // In scales. It is a fitted value's standard error that counts.
    const double noise = std::sqrt(static_cast<double>(sample.k()) / sample.n());
    const double tolerance = rough ? rough_tolerance * noise : irls_tolerance;
    bool has_matrix = false;
    // The generalised forms leave the p smallest residuals out of the scale.
    const double skipped = kind_ == Kind::huber ? 0 : static_cast<double>(sample.p());
    Weighted rest = sample.weighted(residuals_.sizes());
    rest.total -= skipped;
    const double rank = skipped + Selector::middle_rank(rest);
    const double quartile = kind_ == Kind::huber ? rounded_upper_quartile : normal_upper_quartile;
    Neighbours middle = select_.at(sample.weighted(residuals_.sizes()), rank);
    double move = infinity;
    double last_move = infinity;
    for (int step = 0;; ++step) {
      scale_ = Selector::median_from(middle, rest) / quartile;
      // Steps that shrink slowly have further to go.
      const double ahead = rough ? std::max(move, steps_ahead(move, last_move)) : move;
      if (scale_ <= sample.zero() || ahead <= tolerance * scale_) return true;
      if (step == irls_steps) return false;
      weigh(sample);
      if (has_matrix) {
        least_squares_.chord_step(sample, scores_.data(), coef.data());
      } else {
        has_matrix = least_squares_.step(sample, weights_.data(), scores_.data(), coef.data());
      }
      last_move = std::exchange(move, residuals_.update(sample, coef.data()));
      has_matrix = has_matrix && rough && !sample.is_line() && move < least_gain * last_move;
      // No order statistic moves further than the fitted values do.
      const double margin = move + bracket_slack * scale_;
      middle = select_.at(sample.weighted(residuals_.sizes()), rank, middle.value - margin,
                          middle.next + margin);
    }
  }

  void describe(Report& report) override {
    const CountedSample& sample = report.sample();
    weigh(sample);
    for (size_t i = 0; i < sample.rows(); ++i) weights_[i] /= sample.weights()[i];
    report.set_scale(scale_);
    report.set_robustness_weights(weights_.data());
    Vector curvatures(sample.rows());
    for (size_t i = 0; i < sample.rows(); ++i)
      curvatures[i] = residuals_.sizes()[i] <= scale_ * bends_[i] ? 1 : 0;
    report.set_curvatures(curvatures);
  }

 private:
  void set_row_constants(const CountedSample& sample) {
    heights_.assign(sample.weights(), sample.weights() + sample.stride());
    bends_.assign(sample.stride(), bend_);
    if (kind_ == Kind::huber) return;
    const Vector leverages = sample.leverages();
    const double schweppe_bend = 2 * std::sqrt(static_cast<double>(sample.k()) / sample.n());
    for (size_t i = 0; i < sample.rows(); ++i) {
      const double freedom = std::sqrt(std::max(1 - leverages[i], least_freedom));
      if (kind_ == Kind::mallows) heights_[i] *= freedom;
      if (kind_ == Kind::schweppe) bends_[i] = schweppe_bend * freedom;
    }
  }

  void weigh(const CountedSample& sample) {
    const size_t size = sample.stride();
    double* weights = ensure_size(weights_, size);
    double* scores = ensure_size(scores_, size);
    for_blocks(size, [&](size_t first, size_t end) {
      vectorised([=, scale = scale_, heights = heights_.data(), bends = bends_.data(),
                  residuals = residuals_.values()] {
        for (size_t i = first; i < end; i += Pack::size) {
          const Pack residual = Pack::load(residuals + i);
          const Pack weight =
              Pack::load(heights + i) * min(scale * Pack::load(bends + i) / abs(residual), 1.0);
          weight.store(weights + i);
          (weight * residual).store(scores + i);
        }
      });
    });
  }

  Kind kind_;
  double bend_;
  Vector start_;
  double scale_ = 0;
  Vector heights_;
  Vector bends_;
  Vector weights_;
  Vector scores_;
  Residuals residuals_;
  LeastSquares least_squares_;
  Selector select_;
};

class HuberEstimator final : public SolverEstimator {
 public:
  HuberEstimator(Kind kind, double bend)
      : SolverEstimator(factory_of<Huber>(kind, bend)), kind_(kind), bend_(bend) {}

  [[nodiscard]] std::unique_ptr<Prepared> prepare_roughly(const Data& data) const override {
    return estimator_of<Huber>(kind_, bend_, rough_start(data))->prepare(data);
  }

 private:
  Kind kind_;
  double bend_;
};

SharedEstimator make_huber(Kind kind, double bend) {
  return std::make_shared<HuberEstimator>(kind, bend);
}

}  // namespace

Entry huber_entry() {
  return {.abilities = {.needs_intercept = false, .takes_sampling_weights = true},
          .options = {{"c", OptionRule::Kind::number, huber_bend, 0, infinity}},
          .make = [](const Options& options) {
            return make_huber(Kind::huber, option<double>(options, "c"));
          }};
}

Entry gm_schweppe_entry() {
  return {.make = [](const Options&) { return make_huber(Kind::schweppe, huber_bend); }};
}

Entry gm_mallows_entry() {
  return {.make = [](const Options&) { return make_huber(Kind::mallows, huber_bend); }};
}

}  // namespace robreg
