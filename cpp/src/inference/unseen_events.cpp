#include "inference/unseen_events.hpp"

#include "numeric/linear_algebra.hpp"
#include "numeric/moments.hpp"
#include "numeric/special.hpp"

namespace robreg {

// A deviation of this many events settles its direction, and its square cannot overflow.
constexpr double most_events = 1e6;

std::vector<Vector> unseen_directions(const HatBasis& basis, double event, Columns deviations,
                                      double divisor) {
  const size_t k = basis.k();
  for (size_t j = 0; j < k; ++j) {
    const double mean = weighted_mean(deviations.weighted(deviations.column(j)));
    for (double& value : std::span(deviations.column(j), deviations.rows()))
      value = std::clamp((value - mean) / event, -most_events, most_events);
  }
  const Vector covariance = weighted_gram(deviations, Vector(deviations.rows(), 1 / divisor));
  const Vector principal = eigenvectors(covariance, k);
  std::vector<Vector> unseen;
  Vector along;
  for (size_t d = 0; d < k; ++d) {
    Vector direction(&principal[d * k], &principal[d * k] + k);
    basis.combine(direction, along);
    double missing = -quadratic_form(covariance, direction);
    for (size_t i = 0; i < basis.rows(); ++i)
      missing += basis.table().weights()[i] * square(square(along[i]));
    if (!(missing > 0)) continue;
    // An eigenvector's sign is arbitrary, and must not follow the rounding.
    const double largest = std::ranges::max(direction, {}, [](double v) { return std::abs(v); });
    for (double& value : direction) value *= std::copysign(event * std::sqrt(missing), largest);
    unseen.push_back(std::move(direction));
  }
  return unseen;
}

void add_unseen_events(const HatBasis& basis, double event, RandomStream stream,
                       Columns& deviations) {
  Vector noise(deviations.stride());
  for (const Vector& direction :
       unseen_directions(basis, event, deviations, deviations.total - 1)) {
    for (size_t b = 0; b < deviations.rows(); ++b) noise[b] = normal_quantile(stream.uniform());
    for (size_t j = 0; j < basis.k(); ++j)
      padded_add(deviations.column(j), direction[j], noise.data(), noise.size());
  }
}

}  // namespace robreg
