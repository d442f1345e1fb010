#pragma once

#include "model/sample.hpp"
#include "statistics/harrell_davis.hpp"

namespace robreg {

/// y - X b, without the intercept. It is valid until `buffer` changes.
inline Weighted slope_residuals(const CountedSample& sample, Values coef, Vector& buffer) {
  double* values = ensure_size(buffer, sample.stride());
  std::copy_n(sample.y(), sample.stride(), values);
  for (const size_t j : sample.predictor_columns())
    padded_add(values, -coef[j], sample.column(j), sample.stride());
  return sample.weighted(values);
}

/// The intercept of an estimator that finds the slopes alone.
class Intercept {
 public:
  struct Rule {
    bool harrell_davis = false;
    /// Whether to take the centres of y and x apart, and not that of y - X b.
    bool separate = false;
  };

  Intercept() = default;
  explicit Intercept(Rule rule) : rule_(rule) {}

  void set(const CountedSample& sample, std::span<double> coef) {
    if (!rule_.separate) {
      sample.intercept(coef) = centre(slope_residuals(sample, coef, residuals_));
      return;
    }
    sample.intercept(coef) = centre(sample.weighted(sample.y()));
    for (const size_t j : sample.predictor_columns())
      sample.intercept(coef) -= coef[j] * centre(sample.weighted(sample.column(j)));
  }

 private:
  double centre(const Weighted& values) {
    return rule_.harrell_davis ? harrell_davis_(values, work_) : work_.select.median(values);
  }

  Rule rule_;
  Vector residuals_;
  Workspace work_;
  HarrellDavisMedian harrell_davis_;
};

}  // namespace robreg
