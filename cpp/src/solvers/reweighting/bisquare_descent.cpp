#include "solvers/reweighting/bisquare_descent.hpp"

namespace robreg {
namespace {

constexpr int plain_steps = 25;
constexpr double most_damping = 0.25;
constexpr double least_damping = 1e-9;
// In limits. A longer step could land in another basin.
constexpr double longest_move = 0.1;

}  // namespace

double BisquareDescent::step(const Sample& sample, double limit, int number, bool close,
                             std::span<double> coef, Residuals& residuals) {
  if (number < plain_steps) return steps_.step(sample, limit, close, coef, residuals);
  if (number == plain_steps) damping_ = most_damping;
  damping_ *= try_mixed_step(sample, limit, coef, residuals) ? 0.25 : 2;
  damping_ = std::clamp(damping_, least_damping, most_damping);
  return steps_.step(sample, limit, false, coef, residuals);
}

bool BisquareDescent::try_mixed_step(const Sample& sample, double limit, std::span<double> coef,
                                     Residuals& residuals) {
  const Vector weights = bisquare_weights(sample, residuals, limit);
  Vector curvatures(sample.stride(), 0);
  Vector scores(sample.stride(), 0);
  for (size_t i = 0; i < sample.rows(); ++i) {
    if (weights[i] == 0) continue;
    const double newton = 5 * weights[i] - 4 * std::sqrt(weights[i]);
    curvatures[i] = sample.weights()[i] * std::lerp(newton, weights[i], damping_);
    scores[i] = sample.weights()[i] * weights[i] * residuals.values()[i];
  }
  Vector trial(coef.begin(), coef.end());
  Vector buffer;
  if (!least_squares_.newton_step(sample, anchored(sample, curvatures.data(), buffer),
                                  scores.data(), trial.data()))
    return false;
  const double before = sum_rho(sample, residuals, limit).rho;
  if (residuals.update(sample, trial.data()) < longest_move * limit &&
      sum_rho(sample, residuals, limit).rho <= before * (1 + 1e-13)) {
    std::ranges::copy(trial, coef.begin());
    return true;
  }
  residuals.update(sample, coef.data());
  return false;
}

}  // namespace robreg
