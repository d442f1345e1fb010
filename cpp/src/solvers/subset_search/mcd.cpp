#include "solvers/subset_search/mcd.hpp"

#include "numeric/linear_algebra.hpp"
#include "numeric/products.hpp"
#include "numeric/special.hpp"
#include "solvers/reweighting/least_squares.hpp"

namespace robreg {
namespace {

constexpr size_t finalists = 10;
// Falls in the determinant's logarithm: one that is rounding error, and one that the sampling error
// of a part of the data hides.
constexpr double no_gain = 1e-12;
constexpr double no_gain_in_part = 1e-3;
// A swap gains about (p / h)^2 at most, so large samples try few.
constexpr double least_swap_gain = 1e-6;
constexpr size_t swap_candidates = 12;
// From this many rows, most steps look only at those whose distance is within a share of the edge.
constexpr size_t many_rows = 600;
constexpr double edge_share = 0.08;

void find_shape(const Sample& sample, const double* weights, std::span<double> shape) {
  Vector unused(sample.k());
  normal_equations(sample, sample.k(), weights, weights, shape.data(), unused.data());
}

void add_row(const Sample& sample, size_t row, double weight, std::span<double> shape) {
  for (size_t a = 0; a < sample.k(); ++a) {
    for (size_t b = 0; b <= a; ++b)
      shape[a * sample.k() + b] += weight * sample.column(a)[row] * sample.column(b)[row];
  }
}

}  // namespace

Vector Mcd::best_rows(const Sample& sample, double kept) {
  whole_ = &sample;
  kept_share_ = kept / sample.total;
  whiten(search_.minimise(*this, sample, finalists).parameters);
  measure(sample);
  rows_.keep_smallest(sample, distances_.data(), kept);
  return {rows_.weights(), rows_.weights() + sample.stride()};
}

std::optional<Mcd::Ellipsoid> Mcd::ellipsoid(const Sample& sample, const double* weights) {
  Vector gram(sample.k() * sample.k());
  find_shape(sample, weights, gram);
  whole_ = &sample;
  const double logarithm = whiten(gram, /*ridge=*/false);
  if (!std::isfinite(logarithm)) return {};
  measure(sample);
  const double shrinkage = (gram[0] - 1) / gram[0];
  const std::span distances(distances_.data(), sample.rows());
  for (double& distance : distances) distance *= shrinkage;
  return Ellipsoid{gram, logarithm - static_cast<double>(sample.p()) * std::log(shrinkage),
                   distances};
}

Values Mcd::distances(const CountedSample& sample) {
  const auto p = static_cast<double>(sample.p());
  if (!ellipsoid(sample, best_rows(sample, std::floor((sample.n() + p + 1) / 2)).data())) return {};
  const double limit = select_.median(sample.weighted(distances_.data())) *
                       chi_squared_quantile(0.975, p) / chi_squared_quantile(0.5, p);
  const auto reweighted =
      ellipsoid(sample, weights_within(sample, distances_.data(), limit).data());
  return reweighted ? reweighted->distances : Values();
}

void Mcd::propose(const Sample& sample, ElementalFits& starts, Shortlist& best) {
  lanes_.screen(sample, starts, kept_of(sample), best);
}

void Mcd::propose_built(const Sample& sample, Shortlist& best) {
  std::vector<Vector> halves = directions_.halves(sample, sample.k());
  halves.push_back(directions_.central_half(sample));
  Vector shape(sample.k() * sample.k());
  for (const Vector& half : halves) {
    find_shape(sample, half.data(), shape);
    const double score = refine(sample, shape, 2, Shortlist(0));
    best.offer(score, shape);
  }
}

double Mcd::refine(const Sample& sample, std::span<double> shape, int steps,
                   const Shortlist& /*known*/) {
  const Choice all{sample, kept_of(sample), {}};
  const double least_gain = &sample == whole_ ? no_gain : no_gain_in_part;
  if (steps != StagedSearch::to_convergence || sample.rows() < many_rows)
    return descend(all, shape, steps, least_gain);
  whiten(shape);
  double score = concentrate(all, shape);
  for (int step = 0; step < steps && std::isfinite(score); ++step) {
    descend_near_edge(sample, shape, least_gain);
    const double near = whiten(shape);
    score = concentrate(all, shape);
    if (score > near - least_gain) break;
  }
  return score;
}

/// C-steps, and at the end of a full descent also swaps.
double Mcd::descend(const Choice& choice, std::span<double> shape, int steps, double least_gain) {
  const bool swaps = steps == StagedSearch::to_convergence && least_gain < least_swap_gain;
  whiten(shape);
  double score = infinity;
  double stalled = infinity;
  for (int step = 0; step < steps; ++step) {
    const double before = std::exchange(score, concentrate(choice, shape));
    if (score < before - least_gain) continue;
    if (!swaps || !(score < stalled - least_gain) || !swap_rows(choice.sample, shape)) break;
    stalled = score;
    score = whiten(shape);
  }
  return score;
}

/// Follows a C-step on the whole sample, and holds the rows far from its edge in or out.
void Mcd::descend_near_edge(const Sample& sample, std::span<double> shape, double least_gain) {
  Order buffer;
  const auto near = rows_where(sample.rows(), buffer, [&](Index i) {
    return std::abs(distances_[i] - rows_.edge()) <= edge_share * rows_.edge();
  });
  near_edge_.take(sample, near);
  Vector inside(near_edge_.stride());
  for (size_t i = 0; i < near.size(); ++i) inside[i] = rows_.weights()[near[i]];
  Vector held(shape.size());
  find_shape(near_edge_, inside.data(), held);
  const double kept = held[0];
  std::ranges::transform(shape, held, held.begin(), std::minus());
  descend({near_edge_, kept, held}, shape, StagedSearch::to_convergence, least_gain);
}

/// One C-step from the shape that was last whitened.
double Mcd::concentrate(const Choice& choice, std::span<double> shape) {
  measure(choice.sample);
  rows_.keep_smallest(choice.sample, distances_.data(), choice.kept);
  find_shape(choice.sample, rows_.weights(), shape);
  for (size_t entry = 0; entry < choice.held.size(); ++entry) shape[entry] += choice.held[entry];
  return whiten(shape);
}

/// Where C-steps have stalled, trading one row for another can still gain (Hawkins 1994). With hat
/// values h, it multiplies the determinant by (1 - h_ii)(1 + h_jj) + h_ij^2.
bool Mcd::swap_rows(const Sample& sample, std::span<double> shape) {
  const size_t k = sample.k();
  const double* kept = rows_.weights();
  const auto spare = [&](Index i) { return sample.weights()[i] - kept[i]; };
  // Only rows next to the edge can bring the first term below 1.
  const double total = shape[0];
  const double edge = (1 + rows_.edge()) / total;
  if (square(edge) < least_swap_gain) return false;
  std::array<std::vector<Index>, 2> sides;
  for (Index i = 0; i < sample.rows(); ++i) {
    const double hat = (1 + distances_[i]) / total;
    if (kept[i] > 0 && hat * (1 + edge) > edge) sides[0].push_back(i);
    if (spare(i) > 0 && hat * (1 - edge) < edge) sides[1].push_back(i);
  }
  std::array<Vector, 2> whitened;
  for (const size_t side : {0, 1}) {
    std::vector<Index>& rows = sides[side];
    std::ranges::sort(
        rows, {}, [&](Index i) { return std::pair(std::abs(distances_[i] - rows_.edge()), i); });
    rows.resize(std::min(rows.size(), swap_candidates));
    whitened[side].resize(rows.size() * k);
    for (size_t place = 0; place < rows.size(); ++place) {
      for (size_t a = 0; a < k; ++a) {
        for (size_t b = 0; b <= a; ++b)
          whitened[side][place * k + a] += whitening_[a * k + b] * sample.column(b)[rows[place]];
      }
    }
  }
  struct Swap {
    double ratio;
    double weight;
    Index out;
    Index in;
  } best{1 - least_swap_gain, 0, 0, 0};
  for (size_t a = 0; a < sides[0].size(); ++a) {
    for (size_t b = 0; b < sides[1].size(); ++b) {
      const Index out = sides[0][a];
      const Index in = sides[1][b];
      const double weight = std::min({1.0, kept[out], spare(in)});
      const double share = weight / total;
      const double ratio =
          (1 - share * (1 + distances_[out])) * (1 + share * (1 + distances_[in])) +
          square(share * dot(&whitened[0][a * k], &whitened[1][b * k], k));
      if (ratio < best.ratio) best = {ratio, weight, out, in};
    }
  }
  if (best.weight == 0) return false;
  add_row(sample, best.in, best.weight, shape);
  add_row(sample, best.out, -best.weight, shape);
  return true;
}

/// Returns the logarithm of the covariance's determinant, or infinity if it has none.
double Mcd::whiten(Values shape, bool ridge) {
  const size_t k = whole_->k();
  whitening_.resize(k * k);
  std::ranges::transform(shape, whitening_.begin(), [&](double sum) { return sum / shape[0]; });
  for (size_t a = 1; ridge && a < k; ++a) whitening_[a * k + a] = with_ridge(whitening_[a * k + a]);
  if (!cholesky(whitening_.data(), k)) return infinity;
  double logarithm = 0;
  for (size_t a = 1; a < k; ++a) logarithm += 2 * std::log(whitening_[a * k + a]);
  invert_lower(whitening_.data(), k);
  return logarithm;
}

/// Squared Mahalanobis distances from the shape that was last whitened.
void Mcd::measure(const Sample& sample) {
  mapped_lengths(sample, whitening_.data(), sample.k(), 1,
                 ensure_size(distances_, sample.stride()));
}

}  // namespace robreg
