#include "solvers/simplex/simplex.hpp"

#include <algorithm>
#include <utility>

#include "numeric/checks.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/products.hpp"
#include "parallel/interrupt.hpp"
#include "robreg/random.hpp"

namespace robreg {
namespace {

// Ties are broken as if each y were moved by up to the first size, which rules out cycling. Any
// residual below the second stems from these nudges.
constexpr double nudge_size = 1e-100;
constexpr double least_residual = 1e-50;
// The rounding error of a residual, as a share of its terms.
constexpr double residual_rounding = 1e-12;
// An edge is flat if the loss's slope is within this share of that of the edge's own row.
constexpr double flat_edge_share = 1e-9;
// A pivot outside this range costs the steps digits.
constexpr double least_pivot = 1e-3;
constexpr double most_pivot = 1e3;
// For each coefficient. An edge that only seems flat could otherwise be walked to and fro.
constexpr size_t most_flat_moves = 100;

ROBREG_INLINE Pack residual_noise(const Pack& y, double coef_size) {
  return residual_rounding * abs(y) + (residual_rounding * coef_size + least_residual);
}

double size_of(Values values) {
  double size = 0;
  for (const double value : values) size += std::abs(value);
  return size;
}

size_t place_of_largest(Values values) {
  size_t place = 0;
  double largest = values[0];
  for (size_t other = 1; other < values.size(); ++other) {
    place = values[other] > largest ? other : place;
    largest = std::max(largest, values[other]);
  }
  return place;
}

}  // namespace

bool Simplex::minimise(const Problem& problem, std::span<double> coef) {
  const size_t k = coef.size();
  problem_ = problem;
  basis_.reset(*problem.metric, k);
  basis_weights_.assign(padded(k), 0);
  merits_.resize(padded(k));
  factors_.assign(padded(k), 0);
  step_.resize(2 * k);
  gradient_.resize(k);
  return resume(coef);
}

bool Simplex::resume(std::span<double> coef) {
  const Sample& sample = *problem_.sample;
  const size_t k = sample.k();
  for (size_t row = nudges_.size(); row < sample.stride(); ++row)
    nudges_.push_back(nudge_size * RandomStream(row).uniform());
  flat_moves_ = 0;
  stale_ = true;
  size_t since_refresh = 0;
  for (size_t round = 0; round < 1000 * k + sample.rows(); ++round) {
    allow_interrupt(sample.rows() * k);
    if (stale_ || ++since_refresh > 4 * k) {
      if (!refresh(coef)) return false;
      since_refresh = 0;
    }
    if (basis_.vacancies() > 0) {
      const Edge edge = free_edge();
      if (advance(edge, coef)) continue;
      for (double& entry : step_) entry = -entry;
      if (advance({edge.place, -edge.sign, 0, edge.size}, coef)) continue;
      return false;
    }
    std::optional<Edge> edge = steepest_edge();
    if (!edge) edge = flat_edge();
    if (edge && advance(*edge, coef)) continue;
    // Updates gather rounding error, so only fresh values may end the search.
    stale_ = !fresh_;
    if (stale_) continue;
    // Without held rows no edge stays flat for ever, but for a q that is lost in rounding.
    return (!edge || (edge->descent == 0 && problem_.held_gradient.empty())) &&
           all_finite({basis_.gains(), k});
  }
  return false;
}

double Simplex::sensitivity() const {
  return std::sqrt(std::ranges::max(Values(basis_.lengths(), gradient_.size())));
}

bool Simplex::refresh(std::span<double> coef) {
  if (!basis_.restore_accuracy()) return false;
  if (basis_.vacancies() == 0) basis_.solve(*problem_.sample, coef);
  find_residuals(coef);
  find_gradient();
  fresh_ = true;
  stale_ = false;
  return true;
}

void Simplex::find_residuals(Values coef) {
  const Sample& sample = *problem_.sample;
  double* residuals = ensure_size(residuals_, sample.stride());
  combine_columns(sample, coef, residuals);
  for (const Index row : basis_.rows()) {
    if (row != Basis::vacant) residuals[row] = -infinity;
  }
  std::fill(residuals + sample.rows(), residuals + sample.stride(), -infinity);
  coef_size_ = size_of(coef);
  const double least = vectorised(
      [=, size = sample.stride(), y = sample.y(), coef_size = coef_size_, nudges = nudges_.data()] {
        Pack margin = 1.0;
        for (size_t i = 0; i < size; i += Pack::size) {
          const Pack residual = Pack::load(y + i) - Pack::load(residuals + i);
          const Pack excess = abs(residual) - residual_noise(Pack::load(y + i), coef_size);
          if_less(0.0, excess, residual, Pack::load(nudges + i)).store(residuals + i);
          margin = min(excess, margin);
        }
        return margin.least();
      });
  if (least <= 0 && basis_.vacancies() < sample.k()) nudge_zeros();
}

/// A residual that is zero but for rounding holds its row's nudge. The basis rows' own nudges move
/// the fit, and so it too.
void Simplex::nudge_zeros() {
  const Sample& sample = *problem_.sample;
  for (size_t place = 0; place < sample.k(); ++place) {
    const Index row = basis_.rows()[place];
    factors_[place] = row == Basis::vacant ? 0 : nudges_[row];
  }
  const std::span change(step_.data(), sample.k());
  basis_.combine(factors_.data(), change);
  double* moves = ensure_size(scratch_, sample.stride());
  combine_columns(sample, change, moves);
  vectorised([=, size = sample.stride(), residuals = residuals_.data()] {
    for (size_t i = 0; i < size; i += Pack::size) {
      const Pack residual = Pack::load(residuals + i);
      (residual - if_less(abs(residual), least_residual, Pack::load(moves + i)))
          .store(residuals + i);
    }
  });
}

void Simplex::find_gradient() {
  const Sample& sample = *problem_.sample;
  double* scores = ensure_size(scratch_, sample.stride());
  vectorised([=, size = sample.stride(), q = problem_.q, residuals = residuals_.data(),
              weights = sample.weights()] {
    for (size_t i = 0; i < size; i += Pack::size) {
      const Pack residual = Pack::load(residuals + i);
      (Pack::load(weights + i) * if_less(residual, 0.0, q - 1, if_less(residual, infinity, q)))
          .store(scores + i);
    }
  });
  column_moments(sample, scores, gradient_);
  for (size_t j = 0; j < problem_.held_gradient.size(); ++j)
    gradient_[j] += problem_.held_gradient[j];
  basis_.find_gains(gradient_);
}

/// Takes all vacant places' steps at once, each by its gain over its squared length. That is nearly
/// Newton's direction, so most rows that it meets stay in the basis.
Simplex::Edge Simplex::free_edge() {
  const size_t k = gradient_.size();
  const double descent =
      vectorised([k, gains = basis_.gains(), lengths = basis_.lengths(),
                  own = basis_weights_.data(), factors = factors_.data(), merits = merits_.data()] {
        Pack sum;
        for (size_t first = 0; first < k; first += Pack::size) {
          const Pack gain = Pack::load(gains + first);
          const Pack weight = Pack::load(own + first);
          const Pack factor =
              if_at_most(weight, 0.0, if_less(0.0, abs(gain), gain / Pack::load(lengths + first)));
          factor.store(factors + first);
          if_at_most(weight, 0.0, max(factor * gain, 0.0), -1.0).store(merits + first);
          sum += factor * gain;
        }
        return sum.sum();
      });
  const size_t place = place_of_largest({merits_.data(), k});
  // Gains that are rounding error give no direction worth combining.
  if (merits_[place] > epsilon && basis_.vacancies() > 1 && !problem_.metric->is_plain) {
    basis_.combine(factors_.data(), step_);
    return {place, 1, descent, std::abs(factors_[place])};
  }
  basis_.copy_step(place, std::copysign(1.0, basis_.gains()[place]), step_.data());
  return {place, 1, std::abs(basis_.gains()[place])};
}

/// It leaves each place's descent in `factors_`.
std::optional<Simplex::Edge> Simplex::steepest_edge() {
  const size_t k = gradient_.size();
  vectorised([k, q = problem_.q, gains = basis_.gains(), lengths = basis_.lengths(),
              own = basis_weights_.data(), descents = factors_.data(), merits = merits_.data()] {
    for (size_t first = 0; first < k; first += Pack::size) {
      const Pack gain = Pack::load(gains + first);
      const Pack cost = Pack::load(own + first) * if_less(gain, 0.0, q, 1 - q);
      const Pack descent = abs(gain) - cost;
      const Pack merit =
          max(descent * descent / Pack::load(lengths + first), std::numeric_limits<double>::min());
      descent.store(descents + first);
      if_less(flat_edge_share * cost, descent, merit).store(merits + first);
    }
  });
  const size_t place = place_of_largest({merits_.data(), k});
  if (merits_[place] == 0) return {};
  const double sign = std::copysign(1.0, basis_.gains()[place]);
  basis_.copy_step(place, sign, step_.data());
  return Edge{place, sign, factors_[place]};
}

/// An edge that leads from one minimiser to a lower one.
std::optional<Simplex::Edge> Simplex::flat_edge() {
  const size_t k = gradient_.size();
  if (flat_moves_ >= most_flat_moves * k) return {};
  for (size_t place = 0; place < k; ++place) {
    const double gain = basis_.gains()[place];
    if (!(factors_[place] > -flat_edge_share * std::abs(gain))) continue;
    const double sign = std::copysign(1.0, gain);
    basis_.copy_step(place, sign, step_.data());
    const double noise = flat_edge_share * size_of({step_.data(), k});
    double rise = dot(problem_.column_sums.data(), step_.data(), k) / size_of(problem_.column_sums);
    for (size_t j = problem_.sample->first_predictor(); j < k && !(std::abs(rise) > noise); ++j)
      rise = step_[j];
    if (!(rise < -noise)) continue;
    ++flat_moves_;
    return Edge{place, sign, 0};
  }
  return {};
}

/// Moves to the row at which the loss stops falling along an edge. False if it never does.
bool Simplex::advance(const Edge& edge, std::span<double> coef) {
  const Sample& sample = *problem_.sample;
  const double q = problem_.q;
  const std::optional<Index> row =
      search_.run(sample, residuals_.data(), {step_.data(), coef.size()}, edge.descent);
  if (!row) return false;
  const auto crossed = search_.crossed();
  for (const Index i : crossed.value_or(std::span<const Index>()))
    add_to_gradient(i, -std::copysign(1.0, residuals_[i]));
  const double residual = std::exchange(residuals_[*row], infinity);
  add_to_gradient(*row, static_cast<double>(residual < 0) - q);
  if (const Index leaving = basis_.rows()[edge.place]; leaving != Basis::vacant) {
    add_to_gradient(leaving, q - static_cast<double>(edge.sign > 0));
    residuals_[leaving] = 0;
    search_.rises()[leaving] = edge.sign;
  }
  const double distance = residual / search_.rises()[*row];
  for (size_t j = 0; j < coef.size(); ++j) coef[j] += distance * step_[j];
  coef_size_ = std::max(coef_size_, size_of(coef));
  // A move as short as the nudges meets no new tie.
  const bool new_ties = move_residuals(distance) && std::abs(residual) > least_residual;
  const double pivot = std::abs(basis_.exchange(edge.place, sample, *row, step_.data(), gradient_));
  basis_weights_[edge.place] = sample.weights()[*row];
  fresh_ = false;
  stale_ = new_ties || !(pivot > least_pivot * edge.size && pivot < most_pivot * edge.size);
  if (!crossed && !stale_) find_gradient();
  return true;
}

/// Returns whether some residual is now zero but for rounding.
bool Simplex::move_residuals(double distance) {
  const Sample& sample = *problem_.sample;
  return vectorised([=, size = sample.stride(), y = sample.y(), coef_size = coef_size_,
                     residuals = residuals_.data(), rises = search_.rises()] {
    Pack margin = 1.0;
    for (size_t i = 0; i < size; i += Pack::size) {
      const Pack residual = Pack::load(residuals + i) - distance * Pack::load(rises + i);
      residual.store(residuals + i);
      margin = min(abs(residual) - residual_noise(Pack::load(y + i), coef_size), margin);
    }
    return margin.least() <= 0;
  });
}

void Simplex::add_to_gradient(Index row, double score) {
  const Sample& sample = *problem_.sample;
  const double factor = score * sample.weights()[row];
  for (size_t j = 0; j < gradient_.size(); ++j) gradient_[j] += factor * sample.column(j)[row];
}

}  // namespace robreg
