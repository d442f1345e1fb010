#include "solvers/simplex/band.hpp"

#include "numeric/products.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// Rows this close lie on the start but for rounding. A band has them all, and its share besides.
constexpr double tied = 1e-11;
// A band reaches this many standard errors to each side, and has this many more rows a coefficient.
constexpr double reach = 3;
constexpr double spare_rows = 2;
constexpr double widening = 3;
constexpr int most_rounds = 6;

}  // namespace

Geometry::Geometry(const Sample& sample) : sample_(sample) {
  metric_.assign(sample);
  mapped_lengths(sample, metric_.inverse.data(), sample.k(), 0, filled(lengths_, sample.stride()));
  for (double& length : lengths_) length = std::max(std::sqrt(length), epsilon);
}

double Geometry::likely_share(double variance) const {
  const auto k = static_cast<double>(sample_.k());
  return 2 * reach * std::sqrt(k * variance) + spare_rows * k / static_cast<double>(sample_.rows());
}

Band Geometry::band_around(Values start, double share) const {
  const size_t rows = sample_.rows();
  const size_t size = sample_.stride();
  Band band{copy_of(start), share, {}, std::vector<std::int8_t>(size)};
  Vector memory;
  double* distances = filled(memory, size);
  combine_columns(sample_, start, distances);
  std::int8_t* sides = band.sides.data();
  const double ties =
      vectorised([=, y = sample_.y(), lengths = lengths_.data(), weights = sample_.weights()] {
        for (size_t i = 0; i < rows; ++i) sides[i] = y[i] < distances[i] ? -1 : 1;
        Pack weight;
        for (size_t i = 0; i < size; i += Pack::size) {
          const Pack residual = Pack::load(y + i) - Pack::load(distances + i);
          const Pack distance = min(abs(residual) / Pack::load(lengths + i), infinity);
          distance.store(distances + i);
          weight += if_at_most(distance, tied, Pack::load(weights + i));
        }
        return weight.sum();
      });
  const double rank = ties + share * sample_.total;
  const double edge =
      rank < sample_.total ? Selector().at(sample_.weighted(distances), rank).value : infinity;
  for (Index i = 0; i < rows; ++i) {
    if (distances[i] > edge) continue;
    sides[i] = 0;
    band.rows.push_back(i);
  }
  return band;
}

void BandSolver::set_weights(const double* weights) {
  weights_ = weights;
  column_sums_.resize(geometry_.sample().k());
  column_moments(geometry_.sample(), weights, column_sums_);
}

bool BandSolver::solve_within(const Band& band, double q, std::span<double> coef) {
  const Sample& sample = geometry_.sample();
  vectorised([q, size = sample.stride(), sides = band.sides.data(), weights = weights_,
              scores = ensure_size(scores_, sample.stride())] {
    for (size_t i = 0; i < size; ++i) {
      const double side = sides[i];
      scores[i] = weights[i] * side * (side < 0 ? 1 - q : q);
    }
  });
  // Each row is written to the list, which then grows only if it counts: a branch would mispredict.
  rows_.resize(band.rows.size());
  size_t count = 0;
  for (const Index i : band.rows) {
    rows_[count] = i;
    count += static_cast<size_t>(weights_[i] > 0);
  }
  rows_.resize(count);
  if (count < sample.k()) return false;
  take_rows();
  std::ranges::copy(band.start, coef.begin());
  const bool whole = band.rows.size() == sample.rows();
  const Simplex::Problem problem{&part_, &geometry_.metric(), q,
                                 whole ? Values() : Values(held_gradient_), column_sums_};
  if (!simplex_.minimise(problem, coef)) return false;
  for (int round = 0; round < most_rounds; ++round) {
    const size_t crossed = whole ? 0 : admit_crossed_rows(coef);
    if (crossed == 0) return true;
    if (crossed > count) return false;
    take_rows();
    if (!simplex_.resume(coef)) return false;
  }
  return false;
}

bool BandSolver::solve_beyond(const Band& band, double q, std::span<double> coef) {
  for (double share = band.share; share < 1;) {
    share *= widening;
    if (solve_within(geometry_.band_around(band.start, share), q, coef)) return true;
  }
  return false;
}

void BandSolver::take_rows() {
  const Sample& sample = geometry_.sample();
  part_.take(sample, rows_, [&](size_t place) { return weights_[rows_[place]]; });
  held_gradient_.resize(sample.k());
  column_moments(sample, scores_.data(), held_gradient_);
  allow_interrupt(sample.rows() * sample.k());
}

/// Moves the held rows that have changed sides into the band, and returns how many they are.
size_t BandSolver::admit_crossed_rows(Values coef) {
  const Sample& sample = geometry_.sample();
  double* fitted = ensure_size(fitted_, sample.stride());
  combine_columns(sample, coef, fitted);
  const double least =
      vectorised([=, size = sample.stride(), y = sample.y(), scores = scores_.data()] {
        Pack loss;
        for (size_t i = 0; i < size; i += Pack::size)
          loss = min(Pack::load(scores + i) * (Pack::load(y + i) - Pack::load(fitted + i)), loss);
        return loss.least();
      });
  const size_t before = rows_.size();
  for (Index i = 0; least < 0 && i < sample.rows(); ++i) {
    if (!(scores_[i] * (sample.y()[i] - fitted[i]) < 0)) continue;
    rows_.push_back(i);
    scores_[i] = 0;
  }
  return rows_.size() - before;
}

}  // namespace robreg
