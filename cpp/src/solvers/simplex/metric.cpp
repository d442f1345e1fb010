#include "solvers/simplex/metric.hpp"

#include "numeric/linear_algebra.hpp"
#include "solvers/reweighting/least_squares.hpp"

namespace robreg {

void Metric::assign(const Sample& sample) {
  const size_t k = sample.k();
  factor.resize(k * k);
  inverse.resize(k);
  normal_equations(sample, sample.weights(), sample.weights(), factor.data(), inverse.data());
  for (double& entry : factor) entry /= sample.total;
  is_plain = !is_usable(factor) || !cholesky(factor.data(), k);
  if (is_plain) {
    std::ranges::fill(factor, 0);
    for (size_t j = 0; j < k; ++j) factor[j * k + j] = 1;
  }
  inverse = factor;
  invert_lower(inverse.data(), k);
}

}  // namespace robreg
