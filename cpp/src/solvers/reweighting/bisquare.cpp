#include "solvers/reweighting/bisquare.hpp"

#include <algorithm>

#include "numeric/special.hpp"

namespace robreg {
namespace {

/// The normal means of (u / cutoff)^(2 j) over |u| <= cutoff, for j = 0 to 5.
std::array<double, 6> truncated_moments(double cutoff) {
  std::array<double, 6> moments{};
  double whole = 1;
  for (size_t j = 0; j < moments.size(); ++j) {
    const auto df = static_cast<double>(2 * j + 1);
    moments[j] = whole * chi_squared_cdf(square(cutoff), df);
    whole *= df / square(cutoff);
  }
  return moments;
}

/// Where a rising function of the cutoff is 0, by the secant method on its logarithm.
template <class Function>
double solve_cutoff(Function excess) {
  double low = std::log(0.1);
  double high = std::log(1e6);
  double at_low = excess(std::exp(low));
  double at_high = excess(std::exp(high));
  for (int round = 0; round < 100 && at_low < -1e-15 && at_high > 1e-15; ++round) {
    const double share = high - low > 0.05 ? 0.5 : at_low / (at_low - at_high);
    const double trial = low + share * (high - low);
    const double value = excess(std::exp(trial));
    (value < 0 ? low : high) = trial;
    (value < 0 ? at_low : at_high) = value;
  }
  return std::exp(-at_low < at_high ? low : high);
}

}  // namespace

double cutoff_for_breakdown(double breakdown) {
  return solve_cutoff([=](double cutoff) {
    const auto m = truncated_moments(cutoff);
    return breakdown - (1 - m[0] + 3 * m[1] - 3 * m[2] + m[3]);
  });
}

double cutoff_for_efficiency(double efficiency) {
  return solve_cutoff([=](double cutoff) {
    const auto m = truncated_moments(cutoff);
    const double variance = square(cutoff) * (m[1] - 4 * m[2] + 6 * m[3] - 4 * m[4] + m[5]);
    return square(m[0] - 6 * m[1] + 5 * m[2]) / variance - efficiency;
  });
}

RhoSums sum_rho(const Sample& sample, const Residuals& residuals, double limit) {
  return vectorised([size = sample.stride(), counts = sample.weights(), sizes = residuals.sizes(),
                     per_limit = 1 / limit] {
    Pack rho;
    Pack slope;
    for (size_t i = 0; i < size; i += Pack::size) {
      const Pack u = min(Pack::load(sizes + i) * per_limit, 1.0);
      const Pack rest = 1.0 - u * u;
      const Pack weight = Pack::load(counts + i) * rest * rest;
      rho += Pack::load(counts + i) - weight * rest;
      slope += weight * (u * u);
    }
    return RhoSums{rho.sum(), 3 * slope.sum()};
  });
}

double solve_limit(const Sample& sample, const Residuals& residuals, double target, double guess) {
  const double not_zero = vectorised([&] {
    const Pack zero = sample.zero();
    Pack weight;
    for (size_t i = 0; i < sample.stride(); i += Pack::size) {
      weight += if_less(zero, Pack::load(residuals.sizes() + i), Pack::load(sample.weights() + i));
    }
    return weight.sum();
  });
  if (not_zero <= target) return 0;
  // The sum is concave in 1 / limit^2, so Newton's method on that is safe once its steps are
  // bounded.
  double limit = guess;
  for (int round = 0; round < 1000; ++round) {
    const RhoSums sums = sum_rho(sample, residuals, limit);
    if (sums.rho == target) break;
    const double change = std::clamp((target - sums.rho) / sums.slope, -0.9, 1e4);
    limit /= std::sqrt(1 + change);
    if (std::abs(change) < 1e-7) break;
  }
  return limit;
}

Vector limit_influence(const Sample& sample, const Residuals& residuals, double limit) {
  Vector influence(sample.rows(), 0);
  if (limit == 0) return influence;
  const RhoSums sums = sum_rho(sample, residuals, limit);
  for (size_t i = 0; i < sample.rows(); ++i) {
    const double rest = 1 - square(std::min(residuals.sizes()[i] / limit, 1.0));
    influence[i] = (1 - rest * rest * rest - sums.rho / sample.total) / (2 * sums.slope);
  }
  return influence;
}

Vector bisquare_weights(const Sample& sample, const Residuals& residuals, double limit) {
  Vector weights(sample.rows());
  for (size_t i = 0; i < sample.rows(); ++i) {
    weights[i] = square(1 - square(std::min(residuals.sizes()[i] / limit, 1.0)));
  }
  return weights;
}

double BisquareSteps::step(const Sample& sample, double limit, bool close, std::span<double> coef,
                           Residuals& residuals) {
  const size_t size = sample.stride();
  const double rho = vectorised([size, per_limit = 1 / limit, counts = sample.weights(),
                                 values = residuals.values(), weights = ensure_size(weights_, size),
                                 curvatures = ensure_size(curvatures_, size),
                                 scores = ensure_size(scores_, size)] {
    Pack sum;
    for (size_t i = 0; i < size; i += Pack::size) {
      const Pack u = Pack::load(values + i) * per_limit;
      const Pack u2 = min(u * u, 1.0);
      const Pack tapered = Pack::load(counts + i) * (1.0 - u2);
      const Pack weight = tapered * (1.0 - u2);
      weight.store(weights + i);
      (tapered * (1.0 - 5.0 * u2)).store(curvatures + i);
      if_less(u2, 1.0, weight * Pack::load(values + i)).store(scores + i);
      sum += Pack::load(counts + i) - weight * (1.0 - u2);
    }
    return sum.sum();
  });
  if (close) {
    trial_.assign(coef.begin(), coef.end());
    if (least_squares_.newton_step(sample, curvatures_.data(), scores_.data(), trial_.data())) {
      const double move = residuals.update(sample, trial_.data());
      // A long step could land in another basin.
      if (move < 0.1 * limit && sum_rho(sample, residuals, limit).rho <= rho * (1 + 1e-13)) {
        std::ranges::copy(trial_, coef.begin());
        return move;
      }
      residuals.update(sample, coef.data());
    }
  }
  least_squares_.step(sample, weights_.data(), scores_.data(), coef.data());
  return residuals.update(sample, coef.data());
}

}  // namespace robreg
