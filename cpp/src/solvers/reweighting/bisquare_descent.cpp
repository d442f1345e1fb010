#include "solvers/reweighting/bisquare_descent.hpp"

#include "parallel/helpers.hpp"

namespace robreg {
namespace {

constexpr int plain_steps = 25;
constexpr double most_damping = 0.25;
constexpr double least_damping = 1e-9;
// In limits. A longer step could land in another basin.
constexpr double longest_move = 0.1;
constexpr double least_gain = 0.25;
constexpr double least_costly_gain = 0.6;

}  // namespace

double BisquareDescent::step(const Sample& sample, double limit, int number, bool close,
                             std::span<double> coef, Residuals& residuals) {
  const double rho = weigh(sample, limit, residuals);
  const bool reuses = std::exchange(has_matrix_, false) && number > 0 && number < plain_steps;
  if (reuses) {
    least_squares_.chord_step(sample, scores_.data(), coef.data());
    const double move = residuals.update(sample, coef.data());
    // Unless the steps shrink fast, the matrix has gone stale.
    const double gain = has_costly_matrix(sample) ? least_costly_gain : least_gain;
    has_matrix_ = move < gain * std::exchange(last_move_, move);
    return move;
  }
  if (number >= plain_steps) {
    if (number == plain_steps) damping_ = most_damping;
    for (size_t i = 0; i < sample.rows(); ++i)
      curvatures_[i] = std::lerp(curvatures_[i], weights_[i], damping_);
    const double* mixed = anchored(sample, curvatures_.data(), anchored_);
    const bool taken = try_newton(sample, limit, mixed, rho, coef, residuals).has_value();
    damping_ = std::clamp(damping_ * (taken ? 0.25 : 2), least_damping, most_damping);
    if (taken) weigh(sample, limit, residuals);
  } else if (close) {
    if (const auto move = try_newton(sample, limit, curvatures_.data(), rho, coef, residuals)) {
      last_move_ = *move;
      has_matrix_ = last_move_ < chord_move_ * limit && !sample.is_line();
      return last_move_;
    }
  }
  has_matrix_ = least_squares_.step(sample, weights_.data(), scores_.data(), coef.data()) &&
                chord_move_ > 0 && has_costly_matrix(sample);
  return last_move_ = residuals.update(sample, coef.data());
}

/// Sets each row's weight w(u), curvature psi'(u) and score w(u) r, and returns the sum of rho.
double BisquareDescent::weigh(const Sample& sample, double limit, const Residuals& residuals) {
  const size_t size = sample.stride();
  double* weights = ensure_size(weights_, size);
  double* curvatures = ensure_size(curvatures_, size);
  double* scores = ensure_size(scores_, size);
  return join_blocks(size, [&](size_t first, size_t end) {
    return vectorised(
        [=, per_limit = 1 / limit, own = sample.weights(), values = residuals.values()] {
          Pack sum;
          for (size_t i = first; i < end; i += Pack::size) {
            const Pack u = Pack::load(values + i) * per_limit;
            const Pack u2 = min(u * u, 1.0);
            const Pack tapered = Pack::load(own + i) * (1.0 - u2);
            const Pack weight = tapered * (1.0 - u2);
            weight.store(weights + i);
            (tapered * (1.0 - 5.0 * u2)).store(curvatures + i);
            if_less(u2, 1.0, weight * Pack::load(values + i)).store(scores + i);
            sum += Pack::load(own + i) - weight * (1.0 - u2);
          }
          return sum.sum();
        });
  });
}

/// Takes the step if it is short and does not raise the sum of rho, and then returns its length.
std::optional<double> BisquareDescent::try_newton(const Sample& sample, double limit,
                                                  const double* curvatures, double rho,
                                                  std::span<double> coef, Residuals& residuals) {
  trial_.assign(coef.begin(), coef.end());
  if (!least_squares_.newton_step(sample, curvatures, scores_.data(), trial_.data())) return {};
  const double move = residuals.update(sample, trial_.data());
  if (move < longest_move * limit &&
      sum_rho(sample, residuals, limit).rho <= rho * (1 + sum_rounding)) {
    std::ranges::copy(trial_, coef.begin());
    return move;
  }
  residuals.update(sample, coef.data());
  return {};
}

}  // namespace robreg
