/// Fits any estimator, drops the rows with outlying residuals, and fits it again.
#include "model/intercept.hpp"
#include "model/solver.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

class SkipRule {
 public:
  explicit SkipRule(const Design& design) : design_(design) {}

  /// For each distinct row of the data, 1 if it stays and 0 if not, judged by the rows of `sample`.
  const Vector& kept(const Sample& sample, Values input_coef) {
    coef_.assign(input_coef.begin(), input_coef.end());
    design_.to_standard_units(coef_);
    const auto [median, mad] = median_and_mad(slope_residuals(sample, coef_, kept_), work_);
    const double reach = std::max(2 * madn_factor * mad, sample.zero());
    slope_residuals(design_.whole(), coef_, kept_);
    for (double& value : kept_) value = std::abs(value - median) <= reach ? 1 : 0;
    return kept_;
  }

 private:
  const Design& design_;
  Vector coef_;
  Vector kept_;
  Workspace work_;
};

class SkippedFitter final : public Fitter {
 public:
  SkippedFitter(const Design& design, std::unique_ptr<Fitter> base)
      : design_(design), base_(std::move(base)), gather_(design), rule_(design) {}

  Status fit(std::span<const Count> counts, RandomStream& stream, std::span<double> out) override {
    const Status first = base_->fit(counts, stream, out);
    if (first == Status::degenerate) return first;
    const Vector& kept = rule_.kept(gather_(counts), out);
    counts_.resize(counts.size());
    for (size_t i = 0; i < counts.size(); ++i)
      counts_[i] = kept[design_.slots()[i]] > 0 ? counts[i] : 0;
    const Status second = base_->fit(counts_, stream, out);
    return second == Status::ok ? first : second;
  }

  [[nodiscard]] std::string failure() const override { return base_->failure(); }

 private:
  const Design& design_;
  std::unique_ptr<Fitter> base_;
  Gatherer gather_;
  SkipRule rule_;
  std::vector<Count> counts_;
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

  /// Through the base's own `fit`, which says whether it converged.
  [[nodiscard]] FitResult fit(const Data& data) const override {
    const Design design(data);
    const FitResult first = base_->fit(data);
    const Vector kept = SkipRule(design).kept(design.whole(), first.coef);
    Vector x;
    Vector y;
    for (size_t i = 0; i < data.y.size(); ++i) {
      if (kept[design.slots()[i]] == 0) continue;
      const Values row = data.x.subspan(i * data.predictors, data.predictors);
      x.insert(x.end(), row.begin(), row.end());
      y.push_back(data.y[i]);
    }
    FitResult second;
    try {
      second = base_->fit({x, y, data.predictors, data.names});
    } catch (const InputError& error) {
      throw InputError(std::string("once the outlying rows are skipped, ") + error.what());
    }
    design.to_standard_units(second.coef);
    Report report(design, second.coef);
    report.set_kept_rows(kept.data());
    return report.finish(first.converged && second.converged);
  }

 private:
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
