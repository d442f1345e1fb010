#include "solvers/reweighting/metric.hpp"

#include "numeric/linear_algebra.hpp"
#include "solvers/reweighting/least_squares.hpp"

namespace robreg {

// A mean square beyond this comes from gross values, beside which the others would lose their
// digits.
constexpr double largest = 1e14;

void Metric::assign(const Sample& sample) {
  const size_t k = sample.k();
  factor.resize(k * k);
  inverse.resize(k);
  normal_equations(sample, k, sample.weights(), sample.weights(), factor.data(), inverse.data());
  for (double& entry : factor) entry /= sample.total;
  is_plain = !std::ranges::all_of(factor, [](double entry) { return std::abs(entry) < largest; }) ||
             !cholesky(factor.data(), k);
  if (is_plain) {
    std::ranges::fill(factor, 0);
    for (size_t j = 0; j < k; ++j) factor[j * k + j] = 1;
  }
  inverse = factor;
  invert_lower(inverse.data(), k);
}

}  // namespace robreg
