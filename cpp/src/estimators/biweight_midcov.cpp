/// Regression that makes the biweight midcovariance of the residuals with each predictor zero.
#include "model/intercept.hpp"
#include "model/solver.hpp"
#include "numeric/linear_algebra.hpp"
#include "parallel/interrupt.hpp"
#include "solvers/back_fitting/damped_iteration.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

class BiweightMidcov final : public Solver {
 public:
  bool solve(const CountedSample& sample, std::span<double> coef) override {
    const size_t p = sample.p();
    const size_t size = sample.stride();
    factor_covariance(sample);
    std::ranges::fill(coef, 0);
    Vector steps(p);
    const bool converged = iteration_.run(sample, coef, [&](const double* residuals, auto move) {
      biweight_terms(sample.weighted(residuals), sample.rounding(), terms_.data(), work_);
      for (size_t j = 0; j < p; ++j)
        steps[j] = padded_dot(&weighted_terms_[j * size], terms_.data(), size);
      cholesky_solve(factor_.data(), p, steps.data());
      for (size_t j = 0; j < p; ++j) move(sample.first_predictor() + j, steps[j]);
      allow_interrupt(size * p);
    });
    refuse_if_diverged(sample, coef, "biweight_midcov");
    const Weighted residuals = slope_residuals(sample, coef, terms_);
    sample.intercept(coef) = madn(residuals, work_) > sample.zero()
                                 ? huber_location(residuals, work_)
                                 : work_.select.median(residuals);
    return converged;
  }

 private:
  void factor_covariance(const CountedSample& sample) {
    const size_t p = sample.p();
    const size_t size = sample.stride();
    terms_.assign(size, 0);
    weighted_terms_.resize(p * size);
    factor_.resize(p * p);
    for (size_t a = 0; a < p; ++a) {
      if (!biweight_terms(sample.weighted(sample.predictor(a)), 0, terms_.data(), work_)) {
        throw InputError("biweight_midcov cannot use " + sample.design->predictor_names[a] +
                         ": its MAD is zero, because most of its values are tied");
      }
      for (size_t i = 0; i < size; ++i)
        weighted_terms_[a * size + i] = sample.weights()[i] * terms_[i];
      for (size_t b = 0; b <= a; ++b)
        factor_[a * p + b] = padded_dot(&weighted_terms_[b * size], terms_.data(), size);
    }
    require(cholesky(factor_.data(), p),
            "the predictors are collinear once their outliers are set aside");
  }

  Vector terms_;
  Vector weighted_terms_;
  Vector factor_;
  DampedIteration iteration_;
  Workspace work_;
};

}  // namespace

Entry biweight_midcov_entry() { return {.make = without_options<BiweightMidcov>}; }

}  // namespace robreg
