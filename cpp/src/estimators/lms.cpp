/// Least median of squares (Rousseeuw 1984), over the slopes of elemental fits and, with many
/// coefficients, those of least trimmed squares.
#include "estimators/starts.hpp"
#include "model/intercept.hpp"
#include "parallel/interrupt.hpp"
#include "solvers/subset_search/staged_search.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

/// False if no interval shorter than `length` can hold the weight. Most starts end here, unsorted.
bool may_hold(const Weighted& values, double centre, double length, double weight) {
  constexpr size_t bins = 64;
  constexpr size_t per_length = 8;
  std::array<double, bins> histogram{};
  const double per_bin = per_length / length;
  for (size_t i = 0; i < values.size; ++i) {
    // The bins wrap round, which can only overstate a weight. 2^40 keeps places positive.
    const double place =
        std::min(std::max(-0x1p40, (values.values[i] - centre) * per_bin), 0x1p40) + 0x1p40;
    histogram[static_cast<size_t>(static_cast<std::int64_t>(place)) % bins] += values.weights[i];
  }
  double held = 0;
  for (size_t bin = 0; bin < bins + per_length; ++bin) {
    held += histogram[bin % bins];
    if (held >= weight) return true;
    if (bin >= per_length) held -= histogram[bin - per_length];
  }
  return false;
}

class Lms final : public Solver {
 public:
  bool solve(const CountedSample& sample, std::span<double> coef) override {
    require_spare_row(sample, "lms");
    require_at_most(sample.rows(), 10 * max_quadratic_rows, "rows for lms");
    const double half = std::floor((sample.n() + 1) / 2);
    length_ = infinity;
    trial_.resize(sample.k());
    const auto try_slopes = [&] {
      allow_interrupt(sample.rows() * sample.k());
      if (!is_usable(trial_)) return;
      const Weighted residuals = slope_residuals(sample, trial_, residuals_);
      double& intercept = sample.intercept(trial_);
      if (may_hold(residuals, intercept, length_, half) &&
          shorten(work_.sorted(residuals), half, intercept)) {
        std::ranges::copy(trial_, coef.begin());
      }
    };
    if (needs_built_starts(sample)) {
      trimmed_->solve(sample, trial_);
      try_slopes();
    }
    // Where k is half of the rows, any elemental fit is a minimum.
    const size_t count = std::max<size_t>(1, affordable_starts(3000, sample));
    starts_.start(sample, count, affordable_starts(4999, sample), RandomStream());
    while (length_ > sample.rounding() && starts_.next(trial_.data())) try_slopes();
    require(std::isfinite(length_),
            "no subset of the rows determines a fit: the predictors are all but collinear");
    return true;
  }

  void describe(Report& report) override {
    const CountedSample& sample = report.sample();
    report.set_objective(square(length_ / 2), 2);
    report.set_scale(madn_factor * (1 + 5 / sample.residual_df()) * length_ / 2);
  }

 private:
  /// Looks for a shorter interval that holds the weight, and makes its midpoint the intercept.
  bool shorten(const Weighted& sorted, double weight, double& intercept) {
    const double before = length_;
    double held = 0;
    for (size_t first = 0, end = 0; first < sorted.size; ++first) {
      while (held < weight && end < sorted.size) held += sorted.weights[end++];
      if (held < weight) break;
      const double length = sorted.values[end - 1] - sorted.values[first];
      // Of equal optima the first stays, whatever the rounding.
      if (length < length_ * (1 - same_score)) {
        length_ = length;
        intercept = midpoint(sorted.values[first], sorted.values[end - 1]);
      }
      held -= sorted.weights[first];
    }
    return length_ < before;
  }

  std::unique_ptr<Solver> trimmed_ = lts_start(/*reweight=*/false);
  double length_ = 0;
  ElementalFits starts_;
  Vector trial_;
  Vector residuals_;
  Workspace work_;
};

}  // namespace

Entry lms_entry() {
  return {.abilities = {.resists_leverage = true}, .make = without_options<Lms>};
}

}  // namespace robreg
