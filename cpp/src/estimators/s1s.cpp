/// The one-step generalised M-estimator of Coakley and Hettmansperger (1993).
#include "estimators/starts.hpp"
#include "numeric/special.hpp"
#include "solvers/reweighting/least_squares.hpp"
#include "solvers/subset_search/mcd.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

class S1s final : public Solver {
 public:
  bool solve(const CountedSample& sample, std::span<double> coef) override {
    require_spare_row(sample, "s1s");
    start_->solve(sample, coef);
    residuals_.update(sample, coef.data());
    scale_ = madn_factor * (1 + 5 / sample.residual_df()) *
             work_.select.median(sample.weighted(residuals_.sizes()));
    const Vector distances = squared_distances(sample);
    const double cutoff = chi_squared_quantile(0.95, static_cast<double>(sample.p()));
    weights_.resize(sample.rows());
    for (size_t i = 0; i < sample.rows(); ++i) weights_[i] = std::min(1.0, cutoff / distances[i]);
    if (scale_ <= sample.zero()) return true;

    Vector inside(sample.stride());
    Vector scores(sample.stride());
    for (size_t i = 0; i < sample.rows(); ++i) {
      const double limit = huber_bend * scale_ * weights_[i];
      inside[i] = residuals_.sizes()[i] <= limit ? sample.weights()[i] : 0;
      scores[i] = sample.weights()[i] * std::clamp(residuals_.values()[i], -limit, limit);
    }
    if (!least_squares_.newton_step(sample, inside.data(), scores.data(), coef.data())) {
      least_squares_.step(sample, sample.weights(), scores.data(), coef.data());
    }
    return true;
  }

  void describe(Report& report) override {
    report.set_scale(scale_);
    report.set_robustness_weights(weights_.data());
  }

 private:
  /// Of the predictors from their bulk: by the MCD, or column by column where that is singular.
  Vector squared_distances(const CountedSample& sample) {
    const Values by_mcd = sample.p() > 1 ? mcd_.distances(sample) : Values();
    if (!by_mcd.empty()) return copy_of(by_mcd);
    Vector distances(sample.rows(), 0);
    for (const size_t j : sample.predictor_columns()) {
      const Weighted column = sample.weighted(sample.column(j));
      const auto [median, size] = extent_of(column, work_);
      for (size_t i = 0; i < column.size; ++i)
        distances[i] += square((column.values[i] - median) / size);
    }
    return distances;
  }

  std::unique_ptr<Solver> start_ = lts_start(/*reweight=*/true);
  double scale_ = 0;
  Vector weights_;
  Residuals residuals_;
  Mcd mcd_;
  LeastSquares least_squares_;
  Workspace work_;
};

}  // namespace

Entry s1s_entry() {
  return {.abilities = {.resists_leverage = true}, .make = without_options<S1s>};
}

}  // namespace robreg
