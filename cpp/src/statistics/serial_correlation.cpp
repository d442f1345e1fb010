#include "statistics/serial_correlation.hpp"

#include <numbers>

#include "numeric/checks.hpp"
#include "numeric/simd.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// Below this, the part of the score that is not linear in the ranks would matter.
constexpr double least_correlation = -0.6;
// A series cannot show a memory, 1 / (1 - rho), of more than this share of its length.
constexpr double longest_memory = 2.0 / 3;
constexpr double negligible_correlation = 1e-6;
constexpr double normal_975 = 1.959963984540054;

// Up to this length the lags reach far enough.
constexpr double longest_short_series = 240;
constexpr size_t blocks = 32;
constexpr size_t cosines = 16;
// The slow components that are weighed: the half-cycles over the series at which their spectrum is
// halved, and their size at frequency 0, in units of the autoregression's spectrum.
constexpr std::array<double, 4> knees{3, 6, 12, 24};
constexpr double least_size = 2;
constexpr double size_step = 1.65;
// The prior odds of a size against none are this times the knee. Chosen by simulation, so that a
// series without a slow component keeps over 90% of its power.
constexpr double odds_per_knee = 0.0045;

/// The lag at which the weights have faded to 0, less 1. It was chosen by simulation: more lags
/// cost power, and fewer misjudge moving averages and slow drifts.
double fading_lag(double n) { return std::max(1.0, std::sqrt(n) / 3 - 0.6); }

double lagged_product(Values scores, size_t lag) {
  allow_interrupt(scores.size());
  return padded_dot(scores.data(), scores.data() + lag, scores.size() - lag);
}

/// Durbin's recursion, a lag at a time.
class PartialAutocorrelations {
 public:
  PartialAutocorrelations(Values scores, size_t lags, Vector& scratch)
      : scores_(scores),
        products_(ensure_size(scratch, 3 * (lags + 1))),
        coef_(products_ + lags + 1),
        last_coef_(coef_ + lags + 1),
        unexplained_(lagged_product(scores, 0)) {}

  double next() {
    if (!(unexplained_ > 0)) return 0;
    const size_t lag = ++lag_;
    double left = products_[lag] = lagged_product(scores_, lag);
    for (size_t j = 1; j < lag; ++j) left -= coef_[j] * products_[lag - j];
    const double partial = left / unexplained_;
    std::swap(coef_, last_coef_);
    for (size_t j = 1; j < lag; ++j) coef_[j] = last_coef_[j] - partial * last_coef_[lag - j];
    coef_[lag] = partial;
    unexplained_ *= 1 - square(partial);
    return partial;
  }

 private:
  Values scores_;
  double* products_;
  double* coef_;
  double* last_coef_;
  double unexplained_;
  size_t lag_ = 0;
};

/// For an AR(1) series: the variance of a line's slope, over what its residuals would suggest if
/// they were independent.
double slope_variance_factor(double n, double rho) {
  double of_mean = 1;
  double of_slope = 1;
  const double per_cube = 1 / (n * (n * n - 1));
  double power = rho;
  for (Index lag = 1; lag < n && std::abs(power) > negligible_correlation; ++lag) {
    const double k = lag;
    const double pairs = 2 * (n - k) * power;
    of_mean += pairs / n;
    of_slope += pairs * (square(n - k) - 1 - 3 * k * k) * per_cube;
    power *= rho;
  }
  return of_slope * (n - 1) / (n - of_mean - of_slope);
}

using Transforms = std::array<double, cosines>;

/// The squares of the cosine transforms of 2, 3, .. half-cycles. That of 1 is nearly the slope.
Transforms slow_powers(Values scores) {
  static const auto waves = [] {
    std::array<Transforms, blocks> table{};
    for (size_t b = 0; b < blocks; ++b)
      for (size_t j = 0; j < cosines; ++j)
        table[b][j] =
            std::cos(std::numbers::pi * static_cast<double>((j + 2) * (2 * b + 1)) / (2 * blocks));
    return table;
  }();
  const size_t n = scores.size();
  Transforms sums{};
  for (size_t b = 0; b < blocks; ++b) {
    const double total =
        std::accumulate(scores.data() + n * b / blocks, scores.data() + n * (b + 1) / blocks, 0.0);
    for (size_t j = 0; j < cosines; ++j) sums[j] += total * waves[b][j];
  }
  for (double& sum : sums) sum = 2 * square(sum) / static_cast<double>(n);
  return sums;
}

/// What variation too slow for the lags adds, such as that between the years of a daily series.
///
/// Without it the lowest cosine transforms are independent normals, whose variance is the one
/// `predicted` for the slope. Each slow component is weighed by its likelihood for them. The
/// slope's precision then has a mean, which gives the factor, and a variance, which gives the
/// degrees of freedom. Both count as far as it is probable that there is such a component.
SerialEffect slow_effect(Values scores, double predicted) {
  const auto n = static_cast<double>(scores.size());
  Transforms powers = slow_powers(scores);
  for (double& power : powers) power /= predicted;
  double evidence = 0;
  double precisions = 0;
  double squared_precisions = 0;
  for (const double knee : knees) {
    std::array<double, cosines + 1> shape{};
    for (size_t j = 0; j <= cosines; ++j)
      shape[j] = 1 / (1 + square(square(static_cast<double>(j + 1) / knee)));
    for (double size = least_size; size < n;) {
      double misfit = 0;
      double determinant = 1;
      for (size_t j = 0; j < cosines; ++j) {
        const double variance = 1 + size * shape[j + 1];
        misfit += powers[j] / variance;
        determinant *= variance;
      }
      const double weight = knee * std::exp(-misfit / 2) / std::sqrt(determinant);
      const double precision = 1 / (1 + size * shape[0]);
      evidence += weight;
      precisions += weight * precision;
      squared_precisions += weight * square(precision);
      size *= size_step;
    }
  }
  const double slow = evidence * odds_per_knee * (1 - longest_short_series / n);
  const double none = std::exp(-std::accumulate(powers.begin(), powers.end(), 0.0) / 2);
  const double probability = slow / (slow + none);
  const double relative_variance = squared_precisions * evidence / square(precisions) - 1;
  return {.factor = std::pow(evidence / precisions, probability),
          .df = 2 / (probability * relative_variance)};
}

}  // namespace

/// A long sum's variance is a factor (1 + p) / (1 - p) = exp(2 atanh p) larger for each partial
/// autocorrelation p. So adding the tapered atanh p gives the AR(1) series with the same variance.
///
/// That variance is the innovations' over the product of the (1 - p)^2. As var p = (1 - p^2) / n,
/// its logarithm has the variance 4 (1 + rho) / (n (1 - rho)) from the first lag, and 4 w^2 / n
/// from a later one of weight w. A chi-square's has 2 / df, which gives the degrees of freedom.
SerialEffect autoregressive_effect(Values scores, Vector& scratch) {
  const auto n = static_cast<double>(scores.size());
  if (n < 3) return {.factor = infinity, .df = 1};
  const auto bounded = [=](double rho) {
    return std::clamp(rho, least_correlation, 1 - 1 / (longest_memory * n));
  };
  const double fade = fading_lag(n);
  const auto lags = static_cast<size_t>(std::ceil(fade));
  PartialAutocorrelations partial(scores, lags, scratch);
  // About a fitted line, the first has a bias of -(2 + 5 rho) / n.
  double sum = std::atanh(bounded((n * partial.next() + 2) / std::max(n - 5, n / 2)));
  double squared_weights = 0;
  for (size_t later = 1; later < lags; ++later) {
    const double weight = std::min(1.0, 2 * (1 - static_cast<double>(later) / fade));
    sum += weight * std::atanh(partial.next());
    squared_weights += square(weight);
  }
  const double rho = bounded(std::tanh(sum));
  const double df = n / (2 * ((1 + rho) / (1 - rho) + squared_weights));
  const SerialEffect fast{slope_variance_factor(n, rho), std::clamp(df, 1.0, n - 2), rho};
  if (n <= longest_short_series) return fast;
  const double predicted = fast.factor * lagged_product(scores, 0) / n;
  if (!(predicted > 0)) return fast;
  const SerialEffect slow = slow_effect(scores, predicted);
  return {fast.factor * slow.factor, std::max(1.0, 1 / (1 / fast.df + 1 / slow.df)),
          std::tanh(std::atanh(rho) + std::log(slow.factor) / 2)};
}

SerialEffect hamed_rao_effect(Values scores) {
  require_at_most(scores.size(), max_quadratic_rows, "values for serial='hamed_rao'");
  const auto n = static_cast<double>(scores.size());
  const double squares = lagged_product(scores, 0);
  double sum = 0;
  for (size_t lag = 1; lag < scores.size() && squares > 0; ++lag) {
    const double r = lagged_product(scores, lag) / squares;
    const double pairs = n - static_cast<double>(lag);
    if (std::abs(r) > normal_975 / std::sqrt(n)) sum += pairs * (pairs - 1) * (pairs - 2) * r;
  }
  return {.factor = 1 + 2 * sum / (n * (n - 1) * (n - 2))};
}

}  // namespace robreg
