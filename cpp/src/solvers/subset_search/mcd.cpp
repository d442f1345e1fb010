#include "solvers/subset_search/mcd.hpp"

#include <utility>

#include "numeric/linear_algebra.hpp"
#include "numeric/special.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {

// A fall in the determinant's logarithm below this is rounding error.
constexpr double least_gain = 1e-12;
// In standard units: the square of an error that rounding leaves in a constant column.
constexpr double least_variance = 1e-20;
constexpr double largest_distance = 1e300;

Values Mcd::distances(const CountedSample& sample) {
  const auto p = static_cast<double>(sample.p());
  kept_share_ = std::floor((sample.n() + p + 1) / 2) / sample.n();
  Candidate best = search_.minimise(*this, sample, 10);
  if (!std::isfinite(best.score)) return {};
  measure(sample, best.parameters);
  const double limit = select_.median(sample.weighted(distances_.data())) *
                       chi_squared_quantile(0.975, p) / chi_squared_quantile(0.5, p);
  weights_.resize(sample.stride());
  for (size_t i = 0; i < sample.stride(); ++i)
    weights_[i] = distances_[i] <= limit ? sample.weights()[i] : 0;
  if (!std::isfinite(fit_shape(sample, weights_.data(), best.parameters))) return {};
  measure(sample, best.parameters);
  return {distances_.data(), sample.rows()};
}

void Mcd::propose(const Sample& sample, ElementalFits& starts, Shortlist& best) {
  Vector shape(sample.k() * sample.p());
  Vector coef(sample.k());
  Sample chosen;
  const Shortlist none(0);
  while (starts.next(coef.data())) {
    chosen.take(starts.sample(), starts.rows(), [](size_t) { return 1.0; });
    if (!std::isfinite(fit_shape(chosen, chosen.weights(), shape))) continue;
    const double score = refine(sample, shape, 2, none);
    best.offer(score, shape);
    if (score == -infinity) return;
  }
  if (best.entries.empty()) best.offer(-infinity, Vector(shape.size(), not_a_number));
}

void Mcd::propose_built(const Sample& sample, Shortlist& best) {
  std::vector<Vector> halves = directions_.halves(sample, sample.k());
  halves.push_back(directions_.central_half(sample));
  Vector shape(sample.k() * sample.p());
  for (const Vector& half : halves) {
    fit_shape(sample, half.data(), shape);
    const double score = refine(sample, shape, 2, Shortlist(0));
    best.offer(score, shape);
  }
}

double Mcd::refine(const Sample& sample, std::span<double> shape, int steps,
                   const Shortlist& /*known*/) {
  // A part can be singular where the whole is not. The search then goes on from all rows.
  if (std::isnan(shape[0]) && !std::isfinite(fit_shape(sample, sample.weights(), shape)))
    return -infinity;
  double score = infinity;
  for (int step = 0; step < steps; ++step) {
    measure(sample, shape);
    rows_.keep_smallest(sample, distances_.data(), std::round(kept_share_ * sample.total));
    const double before = std::exchange(score, fit_shape(sample, rows_.weights(), shape));
    if (score == -infinity || score > before - least_gain) break;
  }
  return score;
}

double Mcd::fit_shape(const Sample& sample, const double* weights, std::span<double> shape) {
  const size_t p = sample.p();
  const size_t size = sample.stride();
  const double total = padded_dot(weights, sample.ones(), size);
  double* centred = ensure_size(centred_, (p + 1) * size);
  double* weighted = centred + p * size;
  double* factor = &shape[p];
  bool varied = true;
  for (size_t a = 0; a < p; ++a) {
    const double* column = sample.predictor(a);
    shape[a] = padded_dot(weights, column, size) / total;
    const double mean = shape[a];
    for (size_t i = 0; i < size; ++i) {
      centred[a * size + i] = column[i] - mean;
      weighted[i] = weights[i] * centred[a * size + i];
    }
    for (size_t b = 0; b <= a; ++b)
      factor[a * p + b] = padded_dot(weighted, centred + b * size, size) / (total - 1);
    varied = varied && factor[a * p + a] > least_variance;
  }
  allow_interrupt(size * p * p);
  if (!varied || !cholesky(factor, p)) {
    shape[0] = not_a_number;
    return -infinity;
  }
  double logarithm = 0;
  for (size_t a = 0; a < p; ++a) logarithm += 2 * std::log(factor[a * p + a]);
  return logarithm;
}

/// Squared Mahalanobis distances, by forward substitution on a pack of rows at a time.
void Mcd::measure(const Sample& sample, Values shape) {
  const size_t p = sample.p();
  const size_t size = sample.stride();
  vectorised([=, columns = sample.predictor(0), factor = &shape[p],
              solved = ensure_size(centred_, p * Pack::size), out = ensure_size(distances_, size)] {
    for (size_t i = 0; i < size; i += Pack::size) {
      Pack sum;
      for (size_t a = 0; a < p; ++a) {
        Pack value = Pack::load(columns + a * size + i) - shape[a];
        for (size_t b = 0; b < a; ++b)
          value = value - factor[a * p + b] * Pack::load(solved + b * Pack::size);
        value = value / factor[a * p + a];
        value.store(solved + a * Pack::size);
        sum += value * value;
      }
      min(sum, largest_distance).store(out + i);
    }
  });
}

}  // namespace robreg
