#include "inference/calibration.hpp"

#include <numeric>
#include <set>

#include "model/design.hpp"
#include "numeric/moments.hpp"
#include "numeric/special.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// So many replicates, and so many for each unit, measure the linear share to about .03.
constexpr size_t least_replicates = 256;
constexpr size_t replicates_per_unit = 4;
// A few imploded resamples must not decide the share, so the rest set the longest deviation.
constexpr double unclipped_share = 0.98;
// Below this the expansion in N / L means nothing.
constexpr double least_linear_share = 0.25;
// A search jumps between minima in new samples too, so that much of the rest is real. Simulated
// LTS and LMS fits needed a factor of 1.8, and more with their mean leverage.
constexpr double search_factor = 1.8;
constexpr double search_factor_per_leverage = 30;

// Resamples lose a level of fewer rows or clusters than this over 1 time in 100.
constexpr double least_level = 5;

// With less than this outside the others, a direction does not vary.
constexpr double least_new_share = 1e-6;

constexpr double tail = 0.025;
// The tails are heavy by comparison with the spread at one standard deviation.
constexpr double shoulder = 0.16;
// An estimate at the edge of its replicates is not exact on that side.
constexpr double least_side_share = 0.3;
// Beside their standard deviation, a 2.5% point is worth this share of the replicates.
constexpr double tail_efficiency = 0.27;

size_t independent_units(const HatBasis& basis) {
  return basis.clusters().empty() ? static_cast<size_t>(basis.table().total)
                                  : basis.cluster_ids().size();
}

/// What is drawn as a whole: a cluster, or else all copies of a row.
struct Units {
  std::vector<Index> of_row;
  Vector sizes;
  /// The reciprocal of the standard deviation of a unit's count.
  Vector precisions;
};

Units units_of(const Data& data, const HatBasis& basis, bool matched) {
  const bool clustered = basis.is_clustered();
  Units units;
  if (clustered) {
    units.of_row.assign(basis.clusters().begin(), basis.clusters().end());
  } else if (matched) {
    units.of_row.resize(basis.rows());
    std::iota(units.of_row.begin(), units.of_row.end(), 0);
  } else {
    const Design design(data);
    units.of_row.assign(design.slots().begin(), design.slots().end());
  }
  units.sizes.resize(std::ranges::max(units.of_row) + 1);
  for (size_t i = 0; i < basis.rows(); ++i)
    units.sizes[units.of_row[i]] += basis.table().weights()[i];
  for (const double size : units.sizes)
    units.precisions.push_back(1 / (clustered ? size : std::sqrt(size)));
  return units;
}

/// The first `count` deviations with their lengths clipped, then centred and made uncorrelated,
/// so that all directions count alike.
Columns clipped(const Columns& deviations, size_t count) {
  Vector squares(count);
  for (size_t j = 0; j < deviations.width(); ++j) {
    for (size_t b = 0; b < count; ++b) squares[b] += square(deviations.column(j)[b]);
  }
  const Vector ones(count, 1);
  const double rank = std::ceil(unclipped_share * static_cast<double>(count));
  const double most = Selector().at(unweighted(squares, ones), rank).value;
  Columns out;
  out.reshape(count, deviations.width());
  for (size_t j = 0; j < out.width(); ++j) {
    const std::span values(out.column(j), count);
    for (size_t b = 0; b < count; ++b)
      values[b] = deviations.column(j)[b] * (squares[b] > most ? std::sqrt(most / squares[b]) : 1);
    const double mean = weighted_mean(unweighted(values, ones));
    for (double& value : values) value -= mean;
  }
  std::ranges::copy(ones, out.weights());
  out.total = static_cast<double>(count);
  Vector factor;
  Columns uncorrelated;
  uncorrelated.copy(out);
  if (orthonormalise(uncorrelated, 0, out.width(), factor, least_new_share) == out.width())
    return uncorrelated;
  return out;
}

/// Whether a predictor is 0 in all but a few rows or clusters.
bool marks_small_level(const Data& data, const HatBasis& basis, size_t column) {
  std::set<Index> clusters;
  double count = 0;
  for (size_t i = 0; i < basis.rows() && count < least_level; ++i) {
    if (data.x[i * data.predictors + column] == 0) continue;
    if (basis.clusters().empty()) {
      count += basis.table().weights()[i];
    } else if (clusters.insert(basis.clusters()[i]).second) {
      ++count;
    }
  }
  return count < std::min(least_level, static_cast<double>(independent_units(basis)));
}

}  // namespace

void to_basis_without_small_levels(const Data& data, const HatBasis& basis, Columns& deviations) {
  const size_t first = basis.k() - data.predictors;
  bool any = false;
  for (size_t j = 0; j < data.predictors; ++j) {
    if (!marks_small_level(data, basis, j)) continue;
    std::fill_n(deviations.column(first + j), deviations.rows(), 0);
    any = true;
  }
  basis.to_basis(deviations);
  // The intercept is that of the first level, which may be small too.
  if (any && data.intercept) std::fill_n(deviations.column(0), deviations.rows(), 0);
}

double overdispersion(const FittedGroup& group, const HatBasis& basis, const Columns& deviations,
                      bool matched, std::span<const size_t> drawn, const Sampler& sampler,
                      DrawId id) {
  const size_t independent = independent_units(basis);
  // Resamples of G clusters miss a share 1 / G of a variance, where those of the rows miss 1 / n.
  const double few_clusters =
      (1 - 1 / static_cast<double>(independent)) / (1 - 1 / basis.table().total);
  // The share could not be measured, and in so large a sample it is near 1.
  if (independent > drawn.size()) return few_clusters;
  const Units units = units_of(group.data, basis, matched);
  const size_t size = padded(units.sizes.size());
  const size_t k = basis.k();
  const size_t count =
      std::min(drawn.size(), std::max(least_replicates, replicates_per_unit * independent));
  const Columns values = clipped(deviations, count);

  // L is the squared length of the covariances with the counts, less each replicate's own term.
  Vector products(k * size);
  Vector excess(size);
  double total = 0;
  double own_terms = 0;
  Draw draw;
  for (size_t b = 0; b < count; ++b) {
    id.replicate = drawn[b];
    sampler.draw(id, basis.rows(), draw);
    std::ranges::transform(units.sizes, excess.begin(), std::negate<>());
    for (size_t i = 0; i < basis.rows(); ++i) excess[units.of_row[i]] += draw.counts[i];
    for (size_t u = 0; u < units.sizes.size(); ++u) excess[u] *= units.precisions[u];
    double length = 0;
    for (size_t j = 0; j < k; ++j) {
      padded_add(&products[j * size], values.column(j)[b], excess.data(), size);
      length += square(values.column(j)[b]);
    }
    total += length;
    own_terms += length * padded_dot(excess.data(), excess.data(), size);
    allow_interrupt(basis.rows() + k * size);
  }
  if (!(total > 0)) return few_clusters;
  const auto replicates = static_cast<double>(count);
  const double measured = (padded_dot(products.data(), products.data(), k * size) - own_terms) /
                          ((replicates - 1) * total);
  // With few replicates, its own error must not pass for a want of linearity.
  const double error = std::sqrt(2.0 * static_cast<double>(size) / static_cast<double>(k));
  const double linear = std::clamp(measured + error / replicates, least_linear_share, 1.0);
  const double ratio = (1 - linear) / linear;
  const double factor = 1 + ratio * (group.is_rough() ? std::max(ratio, (1 + ratio) / 2) : ratio);
  // What is left must hold the linear part, which falls short as a mean of squared residuals does.
  const double freedom = 1 - static_cast<double>(k - 1) / static_cast<double>(independent);
  const double leverage = static_cast<double>(k) / basis.table().total;
  const double most = group.is_rough() && !basis.is_clustered()
                          ? search_factor + search_factor_per_leverage * leverage
                          : std::max(freedom / linear, 1.0);
  return std::min(factor, most) * few_clusters;
}

Spread split_spread(Values deviations, double df, double share_in_tails) {
  const Vector ones(deviations.size(), 1);
  const Weighted sample = unweighted(deviations, ones);
  Selector select;
  const auto sides_at = [&](double share) {
    const double rank = std::max(std::round(share * (sample.total + 1)), 1.0);
    const double z = -normal_quantile(rank / (sample.total + 1));
    return std::pair{-select.at(sample, rank).value / z,
                     select.at(sample, sample.total + 1 - rank).value / z};
  };
  const auto [below, above] = sides_at(tail);
  const double least = least_side_share * (below + above) / 2;
  double factor = 1;
  if (share_in_tails > 0 && least > 0) {
    const auto [near_below, near_above] = sides_at(shoulder);
    const double widening = student_quantile(tail, df) / normal_quantile(tail);
    factor = std::clamp((near_below + near_above) / (below + above),
                        std::pow(widening, -share_in_tails), 1.0);
  }
  return {standard_deviation(sample), factor * std::max(below, least),
          factor * std::max(above, least), tail_efficiency * sample.total};
}

}  // namespace robreg
