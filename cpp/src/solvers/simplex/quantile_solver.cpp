#include "solvers/simplex/quantile_solver.hpp"

#include "numeric/linear_algebra.hpp"
#include "numeric/products.hpp"
#include "robreg/random.hpp"

namespace robreg {
namespace {

// A band is worth its passes over all rows up to this share of them.
constexpr double widest_band = 0.25;
// With up to this many coefficients the simplex finds its way as fast without a start.
constexpr size_t few_coefficients = 3;
constexpr int most_start_steps = 8;

/// It makes the subsample about as large as the band that it then leaves (Portnoy and Koenker).
double subsample_size(const Sample& sample) {
  return std::cbrt(square(3 * static_cast<double>(sample.rows())) *
                   static_cast<double>(sample.k()));
}

bool has_many_rows(const Sample& sample) {
  constexpr size_t cached_rows = 2000;
  return sample.rows() > cached_rows &&
         subsample_size(sample) < widest_band * static_cast<double>(sample.rows());
}

/// Rows are drawn by their influence and weighed back, so that no rare level is missed.
Sample subsample_of(const Geometry& geometry) {
  const Sample& sample = geometry.sample();
  const auto influence = [&](size_t i) {
    return sample.weights()[i] * (static_cast<double>(sample.k()) + square(geometry.lengths()[i]));
  };
  double total = 0;
  for (size_t i = 0; i < sample.rows(); ++i) total += influence(i);
  const double per_influence = subsample_size(sample) / total;
  std::vector<Index> rows;
  RandomStream random;
  for (Index i = 0; i < sample.rows(); ++i) {
    if (random.uniform() < per_influence * influence(i)) rows.push_back(i);
  }
  Sample part;
  part.take(sample, rows, [&](size_t place) {
    return sample.weights()[rows[place]] / std::min(1.0, per_influence * influence(rows[place]));
  });
  return part;
}

}  // namespace

bool QuantileSolver::minimise(const Sample& sample, double q, std::span<double> coef) {
  if (has_many_rows(sample)) return minimise(Geometry(sample), {&q, 1}, coef);
  metric_.assign(sample);
  return solve_all_rows(sample, metric_, q, coef);
}

bool QuantileSolver::minimise(const Geometry& geometry, Values quantiles, std::span<double> coef) {
  const Sample& sample = geometry.sample();
  const size_t k = sample.k();
  BandSolver bands(geometry);
  bands.set_weights(sample.weights());
  const Sample part = has_many_rows(sample) ? subsample_of(geometry) : Sample();
  bool converged = true;
  for (size_t j = 0; j < quantiles.size(); ++j) {
    const double q = quantiles[j];
    const std::span<double> own = coef.subspan(j * k, k);
    double share = infinity;
    if (j > 0) {
      const double gap = std::abs(q - quantiles[j - 1]);
      share = 3 * gap + geometry.likely_share(gap / static_cast<double>(sample.rows()));
      std::ranges::copy(coef.subspan((j - 1) * k, k), own.begin());
    }
    if (share > widest_band && part.rows() > k) {
      // Only a start: if it fails, the bands go on from where it stopped.
      minimise(part, q, own);
      share = geometry.likely_share(q * (1 - q) / static_cast<double>(part.rows())) +
              static_cast<double>(k) / static_cast<double>(part.rows());
    }
    if (share < 1 && is_usable(own)) {
      const Band band = geometry.band_around(own, share);
      if (bands.solve_within(band, q, own) || bands.solve_beyond(band, q, own)) continue;
    }
    converged = solve_all_rows(sample, geometry.metric(), q, own) && converged;
  }
  return converged;
}

bool QuantileSolver::solve_all_rows(const Sample& sample, const Metric& metric, double q,
                                    std::span<double> coef) {
  find_start(sample, metric, q, coef);
  column_sums_.resize(sample.k());
  column_moments(sample, sample.weights(), column_sums_);
  return simplex_.minimise({&sample, &metric, q, {}, column_sums_}, coef);
}

/// A few steps of least squares on clipped residuals save the simplex half of its own.
void QuantileSolver::find_start(const Sample& sample, const Metric& metric, double q,
                                std::span<double> coef) {
  const size_t k = sample.k();
  std::ranges::fill(coef, 0);
  if (k <= few_coefficients || metric.is_plain) return;
  double* scores = filled(scores_, sample.stride());
  Vector step(k);
  double scale = infinity;
  for (int round = 0;; ++round) {
    residuals_.update(sample, coef.data());
    const double before = std::exchange(scale, select_.median(sample.weighted(residuals_.sizes())));
    if (!(scale < 0.9 * before) || round == most_start_steps) break;
    for (size_t i = 0; i < sample.rows(); ++i)
      scores[i] = sample.weights()[i] * std::clamp(residuals_.values()[i], -2 * scale, 2 * scale);
    column_moments(sample, scores, step);
    cholesky_solve(metric.factor.data(), k, step.data());
    for (size_t j = 0; j < k; ++j) coef[j] += step[j] / sample.total;
  }
  if (sample.has_ones())
    sample.intercept(coef) +=
        select_.at(sample.weighted(residuals_.values()), q * sample.total).value;
  if (!is_usable(coef)) std::ranges::fill(coef, 0);
}

double check_loss(const Weighted& residuals, double q) {
  return vectorised([=] {
    Pack loss;
    for (size_t i = 0; i < residuals.size; i += Pack::size) {
      const Pack residual = Pack::load(residuals.values, i, residuals.size, 0);
      loss += Pack::load(residuals.weights, i, residuals.size, 0) * residual *
              if_less(residual, 0.0, q - 1, q);
    }
    return loss.sum();
  });
}

}  // namespace robreg
