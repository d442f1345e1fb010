#include "solvers/simplex/simplex.hpp"

#include <algorithm>

#include "numeric/linear_algebra.hpp"
#include "parallel/interrupt.hpp"
#include "robreg/random.hpp"

namespace robreg {
namespace {

constexpr Index vacant = std::numeric_limits<Index>::max();

constexpr double nudge_size = 1e-100;
// The rounding errors of a residual and of a row's rise along an edge, as shares of their terms.
constexpr double residual_rounding = 1e-12;
constexpr double rise_rounding = 1e-11;
// An edge is flat if the loss falls by less than this share of its row's weight.
constexpr double flat_slope = 1e-10;
// Slopes that differ by less than this share are equal, so that rounding chooses no edge.
constexpr double same_slope = 1e-9;
// After a pivot outside this range the basis is inverted afresh.
constexpr double least_pivot = 1e-3;
constexpr double most_pivot = 1e3;

/// Ties are broken as if each y were moved by this much, which rules out cycling.
double nudge(Index row) { return row == vacant ? 0 : nudge_size * RandomStream(row).uniform(); }

}  // namespace

bool Simplex::minimise(const Sample& sample, double q, Values held_gradient,
                       std::span<double> coef) {
  const size_t k = sample.k();
  sample_ = &sample;
  q_ = q;
  basis_.assign(k, vacant);
  targets_.assign(coef.begin(), coef.end());
  steps_.assign(k * k, 0);
  for (size_t j = 0; j < k; ++j) steps_[j * k + j] = 1;
  ensure_size(small_, 2 * k);
  for (pivots_ = 0; pivots_ < 1000 * k + sample.rows(); ++pivots_) {
    find_signed_residuals(coef);
    std::optional<Edge> edge = choose_edge(held_gradient);
    if (!edge) return true;
    std::optional<Index> row = walk(*edge);
    if (!row && basis_[edge->place] == vacant) row = walk({edge->place, -edge->sign, -edge->slope});
    if (!row) return false;
    exchange(edge->place, *row);
    allow_interrupt(sample.rows() * k);
  }
  return false;
}

void Simplex::basis_row(size_t place, double* row) const {
  for (size_t j = 0; j < basis_.size(); ++j) {
    row[j] = basis_[place] == vacant ? static_cast<double>(j == place)
                                     : sample_->column(j)[basis_[place]];
  }
}

/// Adds the coefficients that give the basis rows these fitted values.
void Simplex::solve_basis(Values right, double* solution) const {
  const size_t k = basis_.size();
  for (size_t place = 0; place < k; ++place) {
    for (size_t j = 0; j < k; ++j) solution[j] += right[place] * steps_[place * k + j];
  }
}

/// Sets the coefficients and residuals of the basis. A residual that is zero but for rounding gets
/// the value that the nudges give it, and those of the basis get exactly 0.
void Simplex::find_signed_residuals(std::span<double> coef) {
  const Sample& sample = *sample_;
  const size_t k = sample.k();
  const size_t size = sample.stride();
  double* right = small_.data();
  double* row = right + k;
  std::ranges::fill(coef, 0);
  solve_basis(targets_, coef.data());
  for (size_t place = 0; place < k; ++place) {
    basis_row(place, row);
    right[place] = targets_[place] - dot(row, coef.data(), k);
  }
  solve_basis({right, k}, coef.data());

  double* residuals = ensure_size(residuals_, size);
  double coef_size = 0;
  for (const double value : coef) coef_size += std::abs(value);
  const double intercept = sample.has_ones() ? sample.intercept(coef) : 0;
  const size_t first = sample.has_ones() ? 1 : 0;
  double zeros = vectorised([=, columns = sample.column(0), own = sample.weights()] {
    Pack count;
    for (size_t i = 0; i < size; i += Pack::size) {
      const Pack y = Pack::load(columns + k * size + i);
      Pack residual = y - intercept;
      for (size_t j = first; j < k; ++j)
        residual = residual - coef[j] * Pack::load(columns + j * size + i);
      const Pack noise = residual_rounding * (abs(y) + coef_size);
      if_at_most(abs(residual), noise, 0.0, residual).store(residuals + i);
      count += if_at_most(abs(residual), noise, if_less(0.0, Pack::load(own + i), 1.0));
    }
    return count.sum();
  });
  for (const Index i : basis_) zeros -= static_cast<double>(i != vacant && residuals[i] == 0);
  if (zeros > 0) {
    std::ranges::transform(basis_, right, nudge);
    std::fill_n(row, k, 0);
    solve_basis({right, k}, row);
    for (Index i = 0; i < sample.rows(); ++i) {
      if (residuals[i] != 0) continue;
      residuals[i] = nudge(i);
      for (size_t j = 0; j < k; ++j) residuals[i] -= row[j] * sample.column(j)[i];
    }
  }
  for (const Index i : basis_) {
    if (i != vacant) residuals[i] = 0;
  }
}

std::optional<Simplex::Edge> Simplex::choose_edge(Values held_gradient) {
  const Sample& sample = *sample_;
  const size_t k = sample.k();
  const size_t size = sample.stride();
  double* scores = ensure_size(scores_, size);
  double* gradient = ensure_size(gradient_, k);
  vectorised([=, q = q_, residuals = residuals_.data(), weights = sample.weights()] {
    for (size_t i = 0; i < size; i += Pack::size) {
      const Pack residual = Pack::load(residuals + i);
      (Pack::load(weights + i) * if_less(residual, 0.0, q - 1, if_less(0.0, residual, q)))
          .store(scores + i);
    }
  });
  for (size_t j = 0; j < k; ++j)
    gradient[j] =
        padded_dot(scores, sample.column(j), size) + (held_gradient.empty() ? 0 : held_gradient[j]);

  std::optional<Edge> best;
  double steepest = 0;
  for (size_t place = 0; place < k; ++place) {
    const double* step = &steps_[place * k];
    const double gain = dot(gradient, step, k);
    const double sign = gain < 0 ? -1 : 1;
    if (basis_[place] == vacant) return Edge{place, sign, -std::abs(gain)};
    const double weight = sample.weights()[basis_[place]];
    const double slope = weight * (gain < 0 ? q_ : 1 - q_) - std::abs(gain);
    if (slope > -flat_slope * weight) continue;
    double length = 0;
    for (const size_t j : sample.predictor_columns())
      length += square(step[j] * sample.design->spreads[j]);
    const double steepness = -slope / std::sqrt(length);
    if (!best || steepness > steepest * (1 + same_slope)) {
      steepest = steepness;
      best = {place, sign, slope};
    }
  }
  return best;
}

/// The row at whose crossing the loss stops falling along an edge.
std::optional<Index> Simplex::walk(const Edge& edge) {
  const Sample& sample = *sample_;
  const size_t k = sample.k();
  const size_t size = sample.stride();
  const std::span<double> step(&steps_[edge.place * k], k);
  const double level_rise = sample.has_ones() ? sample.intercept(step) : 0;
  const size_t first = sample.has_ones() ? 1 : 0;
  double* breaks = ensure_size(breaks_, size);
  double* weights = ensure_size(break_weights_, size);
  Index* rows = ensure_size(break_rows_, size);
  double step_size = 0;
  for (size_t j = 0; j < k; ++j) step_size += std::abs(step[j]);
  const double total = vectorised([=, sign = edge.sign, columns = sample.column(0),
                                   own = sample.weights(), residuals = residuals_.data()] {
    Pack sum;
    for (size_t i = 0; i < size; i += Pack::size) {
      Pack rise = level_rise;
      for (size_t j = first; j < k; ++j) rise += step[j] * Pack::load(columns + j * size + i);
      const Pack distance = sign * Pack::load(residuals + i) / rise;
      const Pack weight =
          if_less(0.0, distance,
                  if_less(rise_rounding * step_size, abs(rise), abs(rise) * Pack::load(own + i)));
      distance.store(breaks + i);
      weight.store(weights + i);
      sum += weight;
    }
    return sum.sum();
  });
  // Keeps the rows that the edge crosses, without a branch.
  size_t count = 0;
  for (Index i = 0; i < sample.rows(); ++i) {
    const double weight = weights[i];
    breaks[count] = breaks[i];
    weights[count] = weight;
    rows[count] = i;
    count += static_cast<size_t>(weight > 0);
  }
  if (count == 0 || total < -edge.slope * (1 - same_slope)) return {};
  // Where the loss ends up flat, rounding must not decide how far the walk goes.
  const double rank =
      std::max(-edge.slope * (1 - rise_rounding), std::numeric_limits<double>::min());
  const double stop = select_.at({breaks, weights, count, total}, rank).value;
  return rows[std::find(breaks, breaks + count - 1, stop) - breaks];
}

void Simplex::exchange(size_t place, Index row) {
  const size_t k = basis_.size();
  basis_[place] = row;
  targets_[place] = sample_->y()[row];
  double* entering = small_.data();
  basis_row(place, entering);
  double* own = &steps_[place * k];
  const double pivot = dot(entering, own, k);
  for (size_t j = 0; j < k; ++j) own[j] /= pivot;
  for (size_t other = 0; other < k; ++other) {
    if (other == place) continue;
    const double rise = dot(entering, &steps_[other * k], k);
    for (size_t j = 0; j < k; ++j) steps_[other * k + j] -= rise * own[j];
  }
  // Updates gather rounding error, and a leverage point adds a lot at once.
  const bool due = pivots_ % (4 * k) == 4 * k - 1;
  if (!due && std::abs(pivot) > least_pivot && std::abs(pivot) < most_pivot) return;
  Vector transposed(k * k);
  for (size_t other = 0; other < k; ++other) {
    basis_row(other, entering);
    for (size_t j = 0; j < k; ++j) transposed[j * k + other] = entering[j];
  }
  if (invert(transposed, k)) steps_ = transposed;
}

}  // namespace robreg
