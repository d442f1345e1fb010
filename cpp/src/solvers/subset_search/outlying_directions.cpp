#include "solvers/subset_search/outlying_directions.hpp"

#include <map>

#include "numeric/linear_algebra.hpp"
#include "numeric/moments.hpp"
#include "parallel/interrupt.hpp"
#include "robreg/random.hpp"
#include "solvers/subset_search/factor_levels.hpp"
#include "solvers/subset_search/staged_search.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

// The share of the rows that count as a direction's tails.
constexpr double tail_share = 0.35;
constexpr size_t row_seeds = 16;
constexpr int skewing_steps = 5;
// In variances: a few far rows, as skewed predictors have, are not to pass for a group.
constexpr double largest_square = 9;

/// The steps that each direction gets, and how many directions go on afterwards.
struct Round {
  int steps;
  size_t kept;
};
constexpr std::array<Round, 2> rounds{{{2, 24}, {10, 8}}};

// Of a leverage from 1, which it reaches in a level of one row.
constexpr double least_remainder = 1e-3;
// Projections with a higher correlation show the same rows.
constexpr double same_direction = 0.9;
// A column adds nothing to the basis if at most this share of it is its own.
constexpr double redundant_share = 1e-10;

}  // namespace

Vector OutlyingDirections::central_half(const Sample& sample) {
  standardise(sample);
  return nearest_half(sample, squared_lengths_.data());
}

std::vector<Vector> OutlyingDirections::halves(const Sample& sample, size_t width) {
  standardise(sample);
  // Without a numeric predictor there are no leverage points.
  if (standard_.width() == 0) return {};
  find_basis(sample, width);
  std::vector<Projection> found;
  for (Vector& seed : seeds(sample)) {
    found.push_back({seed, 1});
    skew(sample, seed);
    found.push_back({std::move(seed), 1});
  }
  for (const auto& [steps, kept] : rounds) {
    std::multimap<double, Projection*> by_bulk_share;
    for (Projection& projection : found) {
      sharpen(sample, projection, steps);
      by_bulk_share.emplace(projection.bulk_share, &projection);
    }
    std::vector<Projection> best;
    for (const auto& ranked : by_bulk_share) {
      Projection& projection = *ranked.second;
      const auto same = [&](const Projection& other) {
        return std::abs(weighted_dot(sample, projection.values.data(), other.values.data())) >
               same_direction;
      };
      if (best.size() < kept && projection.bulk_share < 1 && std::ranges::none_of(best, same))
        best.push_back(std::move(projection));
    }
    found = std::move(best);
  }
  std::vector<Vector> result;
  for (Projection& projection : found) {
    // As the other rows predict it: `turn` has shrunk each value by its row's leverage.
    for (size_t i = 0; i < sample.rows(); ++i)
      projection.values[i] /= std::max(1 - leverages_[i], least_remainder);
    const double median = work_.select.median(sample.weighted(projection.values.data()));
    for (double& value : projection.values) value = std::abs(value - median);
    result.push_back(nearest_half(sample, projection.values.data()));
  }
  return result;
}

void OutlyingDirections::standardise(const Sample& sample) {
  std::vector<size_t> numeric;
  for (const size_t j : sample.predictor_columns()) {
    if (!as_dummy(sample, j)) numeric.push_back(j);
  }
  standard_.reshape(sample.rows(), numeric.size());
  Vector buffer;
  for (size_t place = 0; place < numeric.size(); ++place) {
    const Weighted column = sample.weighted(sample.unscaled(numeric[place], buffer));
    const auto [median, size] = extent_of(column, work_);
    double* out = standard_.column(place);
    for (size_t i = 0; i < column.size; ++i)
      out[i] = size > 0 ? std::clamp((column.values[i] - median) / size, -gross, gross) : 0;
    allow_interrupt(column.size);
  }
  squared_lengths_ = squared_lengths(standard_, numeric.size());
}

void OutlyingDirections::find_basis(const Sample& sample, size_t width) {
  basis_.reshape(sample.rows(), width);
  basis_.total = sample.total;
  std::copy_n(sample.column(0), width * sample.stride(), basis_.column(0));
  std::copy_n(sample.weights(), sample.stride(), basis_.weights());
  Vector factor;
  for (size_t done = 0; done < width; ++done) {
    done += orthonormalise(basis_, done, width - done, factor, redundant_share);
    if (done < width) std::fill_n(basis_.column(done), basis_.stride(), 0);
  }
  leverages_.assign(sample.stride(), 0);
  for (size_t j = sample.first_predictor(); j < width; ++j) {
    for (size_t i = 0; i < sample.rows(); ++i)
      leverages_[i] += sample.weights()[i] * square(basis_.column(j)[i]);
  }
}

std::vector<Vector> OutlyingDirections::seeds(const Sample& sample) {
  const size_t count = standard_.width();
  const size_t size = sample.stride();
  std::vector<Vector> result;
  // The covariance of the rows' directions (spatial signs), which no gross row can dominate.
  Vector covariance(count * count);
  Vector weighted(size, 0);
  for (size_t a = 0; a < count; ++a) {
    const double* column = standard_.column(a);
    result.emplace_back(column, column + size);
    for (size_t i = 0; i < sample.rows(); ++i)
      weighted[i] = sample.weights()[i] * column[i] / (1 + squared_lengths_[i]);
    for (size_t b = 0; b <= a; ++b) {
      covariance[a * count + b] = padded_dot(weighted.data(), standard_.column(b), size);
      covariance[b * count + a] = covariance[a * count + b];
    }
    allow_interrupt(size * count);
  }
  const Vector axes = eigenvectors(covariance, count);
  for (size_t a = 0; a < count; ++a) {
    Vector& scores = result.emplace_back(size, 0);
    for (size_t b = 0; b < count; ++b)
      padded_add(scores.data(), axes[a * count + b], standard_.column(b), size);
    allow_interrupt(size * count);
  }
  // Towards the rows of high leverage, and those with large residuals in the last column.
  Vector target(size, 0);
  for (size_t i = 0; i < sample.rows(); ++i) target[i] = leverages_[i] / sample.weights()[i];
  project(sample, target, result.emplace_back());
  for (size_t i = 0; i < size; ++i) target[i] = std::abs(basis_.column(basis_.width() - 1)[i]);
  project(sample, target, result.emplace_back());
  // A row of a tight cluster points at all of it.
  RandomStream random;
  for (size_t seed = 0; seed < row_seeds; ++seed) {
    target.assign(size, 0);
    target[random.below(static_cast<Index>(sample.rows()))] = 1;
    project(sample, target, result.emplace_back());
  }
  return result;
}

/// The combination of the columns that is nearest to the target, centred.
void OutlyingDirections::project(const Sample& sample, Values target, Vector& values) const {
  const size_t size = sample.stride();
  Vector weighted(size);
  for (size_t i = 0; i < size; ++i) weighted[i] = sample.weights()[i] * target[i];
  values.assign(size, 0);
  for (size_t j = sample.first_predictor(); j < basis_.width(); ++j) {
    const double* column = basis_.column(j);
    padded_add(values.data(), padded_dot(weighted.data(), column, size), column, size);
  }
  allow_interrupt(size * basis_.width());
}

/// As `project`, to length 1. What a row adds to its own value is left out, or with few rows for
/// each column any target would confirm itself.
void OutlyingDirections::turn(const Sample& sample, Values target, Vector& values) const {
  project(sample, target, values);
  for (size_t i = 0; i < sample.rows(); ++i) values[i] -= leverages_[i] * target[i];
  const double length = std::sqrt(weighted_dot(sample, values.data(), values.data()));
  for (double& value : values) value = std::isnormal(length) ? value / length : 0;
}

/// Turns a direction towards greater skewness. While it only faintly shows a group of about a fifth
/// of the rows, its tails are no longer than normal ones, but it is lopsided.
void OutlyingDirections::skew(const Sample& sample, Vector& values) const {
  Vector target = values;
  project(sample, target, values);
  for (int step = 0; step < skewing_steps; ++step) {
    const double variance = weighted_dot(sample, values.data(), values.data()) / sample.total;
    if (!std::isnormal(variance)) return;
    for (size_t i = 0; i < sample.rows(); ++i)
      target[i] = std::min(square(values[i]) / variance, largest_square) - 1;
    turn(sample, target, values);
  }
}

/// A step turns the direction towards the rows in its tails.
void OutlyingDirections::sharpen(const Sample& sample, Projection& projection, int steps) {
  Vector& values = projection.values;
  Vector target(sample.stride(), 0);
  for (int step = 0; step <= steps; ++step) {
    const double median = work_.select.median(sample.weighted(values.data()));
    const Weighted distances = work_.distances(sample.weighted(values.data()), median);
    const double edge = work_.select.at(distances, (1 - tail_share) * sample.total).value;
    const double cap = std::sqrt(largest_square / sample.total) * weighted_length(distances);
    double bulk = 0;
    double all = 0;
    for (size_t i = 0; i < sample.rows(); ++i) {
      const double distance = std::min(distances.values[i], cap);
      target[i] = distance > edge ? std::copysign(distance, values[i] - median) : 0;
      bulk += sample.weights()[i] * square(std::min(distance, edge));
      all += sample.weights()[i] * square(distance);
    }
    projection.bulk_share = bulk < all ? bulk / all : 1;
    if (step == steps || projection.bulk_share == 1) return;
    turn(sample, target, values);
  }
}

Vector OutlyingDirections::nearest_half(const Sample& sample, const double* distances) {
  rows_.keep_smallest(sample, distances, std::min(half_weight(sample), sample.total));
  return {rows_.weights(), rows_.weights() + sample.stride()};
}

}  // namespace robreg
