#include "statistics/serial_correlation.hpp"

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
  return {slope_variance_factor(n, rho), std::clamp(df, 1.0, n - 2), rho};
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
