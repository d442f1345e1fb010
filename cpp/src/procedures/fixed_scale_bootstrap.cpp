#include "procedures/fixed_scale_bootstrap.hpp"

#include "inference/sandwich.hpp"
#include "model/solver.hpp"
#include "solvers/reweighting/fixed_scale.hpp"

namespace robreg {
namespace {

// Below this leverage a resample's loss has one minimum near the fit, so that one start will do.
constexpr double most_leverage_for_one_start = 0.1;

double constant_of(const FittedGroup& group, const std::string& name) {
  require(group.detail(name).size() == 1, "the fit must be an MM fit");
  return group.detail(name)[0];
}

class PreparedFixedScale final : public PreparedDesign {
 public:
  explicit PreparedFixedScale(const FittedGroup& group)
      : PreparedDesign(group.data),
        coef_(group.fit->coef),
        scale_(constant_of(group, "last_scale") / design_.y_unit()),
        scale_influence_(copy_of(group.detail("scale_influence"))),
        cutoff_(constant_of(group, "last_cutoff")) {
    require(scale_influence_.size() == rows(), "each row must have an influence on the scale");
    require(coef_.size() == width(), "the fit must have the intercept and every slope");
    require_finite(coef_, "the fit");
    require(scale_ > 0 && cutoff_ > 0, "the scale and the cutoff must be positive");
    design_.to_standard_units(coef_);
    const bool tied = !group.detail("event").empty();
    if (tied) leverage_ = LeverageWeights(design_.whole());
    const auto sandwich = sandwich_of(group, HatBasis(group));
    one_start_ = sandwich && sandwich->leverage <= most_leverage_for_one_start;
    if (!one_start_) find_bad_leverage();
  }

  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<Worker>(*this);
  }

 private:
  /// The rows that the fit rejects, and that have more leverage than any row that it keeps.
  void find_bad_leverage() {
    Sample kept = design_.whole();
    Residuals residuals;
    residuals.update(kept, coef_.data());
    for (size_t i = 0; i < kept.rows(); ++i) {
      if (residuals.sizes()[i] >= cutoff_ * scale_) kept.weights()[i] = 0;
    }
    const Vector leverages = kept.leverages();
    double most = 0;
    for (size_t i = 0; i < kept.rows(); ++i) {
      if (kept.weights()[i] > 0) most = std::max(most, leverages[i]);
    }
    for (Index row = 0; row < rows(); ++row) {
      if (leverages[design_.slots()[row]] > most) bad_leverage_.push_back(row);
    }
  }

  [[nodiscard]] double scale_for(std::span<const Count> counts) const {
    const double change =
        std::inner_product(counts.begin(), counts.end(), scale_influence_.begin(), 0.0);
    // In a larger resample, each copy counts for less.
    const auto total = static_cast<double>(std::reduce(counts.begin(), counts.end(), Count{0}));
    const double share = design_.whole().n() / total;
    // Beyond a factor of e, a linear approximation means nothing.
    return scale_ * std::exp(std::clamp(share * change, -1.0, 1.0));
  }

  class Worker final : public Fitter {
   public:
    explicit Worker(const PreparedFixedScale& shared)
        : shared_(shared),
          gather_(shared.design_),
          gather_trusted_(shared.design_),
          leverage_(shared.leverage_) {}

    Status fit(std::span<const Count> counts, RandomStream& /*stream*/,
               std::span<double> out) override {
      std::ranges::copy(shared_.coef_, out.begin());
      const Sample& sample = leverage_.apply(gather_(counts));
      const Sample& trusted = shared_.bad_leverage_.empty() ? sample : without_bad_leverage(counts);
      const double scale = shared_.scale_for(counts);
      const bool converged = shared_.one_start_
                                 ? descent_.descend(sample, scale, shared_.cutoff_, out)
                                 : descent_.run(sample, trusted, scale, shared_.cutoff_, out);
      shared_.design_.to_input_units(out);
      return converged ? Status::ok : Status::unconverged;
    }

   private:
    const Sample& without_bad_leverage(std::span<const Count> counts) {
      counts_.assign(counts.begin(), counts.end());
      for (const Index row : shared_.bad_leverage_) counts_[row] = 0;
      return gather_trusted_(counts_);
    }

    const PreparedFixedScale& shared_;
    Gatherer gather_;
    Gatherer gather_trusted_;
    std::vector<Count> counts_;
    LeverageWeights leverage_;
    FixedScaleDescent descent_{/*rough=*/true};
  };

  Vector coef_;
  double scale_;
  Vector scale_influence_;
  double cutoff_;
  LeverageWeights leverage_;
  bool one_start_ = false;
  std::vector<Index> bad_leverage_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_fixed_scale(const FittedGroup& group) {
  return std::make_unique<PreparedFixedScale>(group);
}

}  // namespace robreg
