#include "model/report.hpp"

#include "numeric/checks.hpp"
#include "numeric/tabulate.hpp"
#include "statistics/scale.hpp"

namespace robreg {

Report::Report(const Design& design, Values coef)
    : design_(design), coef_(coef.begin(), coef.end()) {
  result_.coef = coef_;
  design.to_input_units(result_.coef);
  require(
      all_finite(result_.coef),
      "the coefficients are not finite: the fit failed, or the units of x and y are too far apart");
}

const Residuals& Report::residuals() {
  if (residuals_) return *residuals_;
  Residuals& computed = residuals_.emplace();
  computed.update(sample(), coef_.data());
  return computed;
}

Vector Report::by_input_row(const double* values, double unit) const {
  const std::span<const Index> slots = design_.slots();
  return tabulate(slots.size(), [=](size_t i) { return unit * values[slots[i]]; });
}

void Report::set_objective(double value, int power) {
  for (int i = 0; i < power; ++i) value *= design_.y_unit();
  result_.objective = value;
}

void Report::set_weights(const double* weights) { result_.weights = by_input_row(weights); }

void Report::set_robustness_weights(const double* weights) {
  set_weights(weights);
  robustness_weights_ = true;
}

void Report::set_kept_copies(Vector kept) {
  for (size_t i = 0; const Index slot : design_.slots()) {
    const double copies = design_.frequencies().empty() ? 1 : design_.frequencies()[i++];
    result_.weights.push_back(std::clamp(kept[slot] / copies, 0.0, 1.0));
    kept[slot] -= copies;
  }
  robustness_weights_ = true;
}

void Report::set_kept_rows(const double* kept) {
  set_weights(kept);
  for (const double weight : result_.weights) result_.outliers.push_back(weight == 0 ? 1 : 0);
}

void Report::set_curvatures(const Vector& ratios) {
  result_.details["curvatures"] = by_input_row(ratios.data());
}

void Report::add_residuals(const std::string& name, const Residuals& residuals) {
  result_.details[name] = by_input_row(residuals.values(), design_.y_unit());
}

void Report::add_influence(const std::string& name, const Vector& values) {
  Vector& rows = result_.details[name] = by_input_row(values.data());
  for (size_t i = 0; const double share : design_.sampling_shares()) rows[i++] *= share;
}

void Report::add_length(const std::string& name, double length) {
  result_.details[name] = Vector{length * design_.y_unit()};
}

void Report::add_constants(const std::string& name, Vector constants) {
  result_.details[name] = std::move(constants);
}

FitResult Report::finish(bool converged) {
  constexpr double outlier_cutoff = 2.5;  // In scales, as in Rousseeuw and Leroy (1987).
  const Residuals& fit = residuals();
  Workspace work;
  double scale = scale_ ? *scale_ : madn(sample().weighted(fit.values()), work);
  const double zero = sample().zero();
  if (scale <= zero) scale = 0;
  const std::span<const Index> slots = design_.slots();
  if (scale == 0 && robustness_weights_) {
    std::ranges::transform(slots, result_.weights.begin(),
                           [&](Index slot) { return fit.sizes()[slot] <= zero ? 1 : 0; });
  }
  if (result_.outliers.empty()) {
    result_.outliers.resize(slots.size());
    const double limit = scale == 0 ? zero : outlier_cutoff * outlier_scale_.value_or(scale);
    std::ranges::transform(slots, result_.outliers.begin(),
                           [&](Index slot) { return fit.sizes()[slot] > limit; });
  }
  result_.scale = scale * design_.y_unit();
  result_.converged = converged;
  result_.residuals = design_.in_response_units(fit.values());
  result_.fitted = design_.in_response_units(fit.fitted());
  for (double& value : result_.fitted) value += design_.y_centre();
  return std::move(result_);
}

FitResult Estimator::fit(const Data& data) const {
  const Design design(data);
  design.require_full_rank();
  const Vector coef = evaluate_on(*prepare(data), data);
  require(coef.size() == data.coefficients(),
          "the estimator must give the intercept and every slope");
  Vector standard = coef;
  design.to_standard_units(standard);
  FitResult result = Report(design, standard).finish(true);
  result.coef = coef;
  return result;
}

}  // namespace robreg
