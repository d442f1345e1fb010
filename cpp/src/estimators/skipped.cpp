/// Fits any estimator, drops the rows with outlying residuals, and fits it again.
#include "model/intercept.hpp"
#include "model/solver.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

class Skipper {
 public:
  explicit Skipper(const Design& design) : design_(design), gather_(design) {}

  /// `fit(counts)` runs the base estimator, and leaves its coefficients in `coef`.
  template <class Fit>
  Status run(std::span<const Count> counts, Values coef, Fit fit) {
    const Status first = fit(counts);
    if (first == Status::degenerate) return first;
    mark_kept(gather_(counts), coef);
    counts_.resize(counts.size());
    for (size_t i = 0; i < counts.size(); ++i)
      counts_[i] = kept_[design_.slots()[i]] > 0 ? counts[i] : 0;
    const Status second = fit(counts_);
    return second == Status::ok ? first : second;
  }

  /// For each distinct row of the data, 1 if it stayed and 0 if not.
  [[nodiscard]] const double* kept() const { return kept_.data(); }

 private:
  void mark_kept(const CountedSample& sample, Values input_coef) {
    coef_.assign(input_coef.begin(), input_coef.end());
    design_.to_standard_units(coef_);
    const auto [median, mad] = median_and_mad(slope_residuals(sample, coef_, kept_), work_);
    const double limit = std::max(2 * madn_factor * mad, sample.zero());
    slope_residuals(design_.whole(), coef_, kept_);
    for (double& value : kept_) value = std::abs(value - median) <= limit ? 1 : 0;
  }

  const Design& design_;
  Gatherer gather_;
  std::vector<Count> counts_;
  Vector coef_;
  Vector kept_;
  Workspace work_;
};

class SkippedFitter final : public Fitter {
 public:
  SkippedFitter(const Design& design, std::unique_ptr<Fitter> base)
      : base_(std::move(base)), skipper_(design) {}

  Status fit(std::span<const Count> counts, RandomStream& stream, std::span<double> out) override {
    return skipper_.run(counts, out,
                        [&](std::span<const Count> rows) { return base_->fit(rows, stream, out); });
  }

  [[nodiscard]] std::string failure() const override { return base_->failure(); }

 private:
  std::unique_ptr<Fitter> base_;
  Skipper skipper_;
};

class PreparedSkipped final : public PreparedDesign {
 public:
  PreparedSkipped(const Data& data, const Estimator& base)
      : PreparedDesign(data), base_(base.prepare(data)) {}

  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<SkippedFitter>(design_, base_->make_fitter());
  }
  [[nodiscard]] bool thread_safe() const override { return base_->thread_safe(); }

 private:
  std::unique_ptr<Prepared> base_;
};

class Skipped final : public Estimator {
 public:
  explicit Skipped(SharedEstimator base) : base_(std::move(base)) {}

  [[nodiscard]] std::unique_ptr<Prepared> prepare(const Data& data) const override {
    return std::make_unique<PreparedSkipped>(data, *base_);
  }

  /// Through the base's own `fit`, whose errors name their cause.
  [[nodiscard]] FitResult fit(const Data& data) const override {
    const Design design(data);
    Vector coef(design.whole().k());
    Skipper skipper(design);
    std::vector<Count> all(data.y.size(), 1);
    std::ranges::copy(design.frequencies(), all.begin());
    const Status status = skipper.run(all, coef, [&](std::span<const Count> counts) {
      const FitResult result = fit_rows(data, counts);
      require(result.coef.size() == coef.size(),
              "the base must give the intercept and every slope");
      std::ranges::copy(result.coef, coef.begin());
      return result.converged ? Status::ok : Status::unconverged;
    });
    design.to_standard_units(coef);
    Report report(design, coef);
    report.set_kept_rows(skipper.kept());
    return report.finish(status == Status::ok);
  }

 private:
  [[nodiscard]] FitResult fit_rows(const Data& data, std::span<const Count> counts) const {
    Vector x;
    Vector y;
    Vector weights;
    for (size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] == 0) continue;
      const Values row = data.x.subspan(i * data.predictors, data.predictors);
      x.insert(x.end(), row.begin(), row.end());
      y.push_back(data.y[i]);
      if (!data.weights.empty()) weights.push_back(data.weights[i]);
    }
    try {
      return base_->fit({.x = x,
                         .y = y,
                         .predictors = data.predictors,
                         .names = data.names,
                         .weights = weights,
                         .weight_type = data.weight_type});
    } catch (const InputError& error) {
      if (y.size() == counts.size()) throw;
      throw InputError(std::string("once the outlying rows are skipped, ") + error.what());
    }
  }

  SharedEstimator base_;
};

}  // namespace

Entry skipped_entry() {
  return {.abilities = {.resists_leverage = true},
          .options = {{"base", OptionRule::Kind::estimator, std::string("theil_sen")}},
          .make = [](const Options& options) -> SharedEstimator {
            return std::make_shared<Skipped>(option<SharedEstimator>(options, "base"));
          }};
}

}  // namespace robreg
