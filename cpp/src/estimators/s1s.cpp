/// The one-step generalised M-estimator of Coakley and Hettmansperger (1993).
#include "estimators/starts.hpp"
#include "numeric/special.hpp"
#include "solvers/reweighting/least_squares.hpp"
#include "solvers/subset_search/robust_distances.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

class S1s final : public Solver {
 public:
  bool solve(const Sample& sample, std::span<double> coef) override {
    constexpr double bend = 1.345;
    require_spare_row(sample, "s1s");
    start_->solve(sample, coef);
    residuals_.update(sample, coef.data());
    const auto k = static_cast<double>(sample.k());
    scale_ = madn_factor * (1 + 5 / (sample.total - k)) *
             select_.median(sample.weighted(residuals_.sizes()));
    const double* distances = distances_(sample);
    const double reach = chi_squared_quantile(0.95, k - 1);
    weights_.resize(sample.rows());
    for (size_t i = 0; i < sample.rows(); ++i) weights_[i] = std::min(1.0, reach / distances[i]);
    if (scale_ <= sample.zero()) return true;

    Vector inside(sample.stride());
    Vector scores(sample.stride());
    for (size_t i = 0; i < sample.rows(); ++i) {
      const double limit = bend * scale_ * weights_[i];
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
  std::unique_ptr<Solver> start_ = lts_start(/*reweight=*/true);
  double scale_ = 0;
  Vector weights_;
  Residuals residuals_;
  RobustDistances distances_;
  LeastSquares least_squares_;
  Selector select_;
};

}  // namespace

Entry s1s_entry() {
  return {.abilities = {.resists_leverage = true}, .make = without_options<S1s>};
}

}  // namespace robreg
