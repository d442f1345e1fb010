#include "solvers/reweighting/least_squares.hpp"

#include "numeric/linear_algebra.hpp"
#include "numeric/products.hpp"
#include "parallel/helpers.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// From this many coefficients on, a design is likely to hold many dummies.
constexpr size_t wide = 12;
constexpr size_t block_rows = 512;
// If centring leaves less than this share of a predictor's squares, the rest is rounding error.
constexpr double least_variation = 1e-11;
// A correction this much shorter than the longest step leaves no digits to win back.
constexpr double settled_share = 1e-9;

void line_equations(const double* x, const double* weights, const double* score, size_t size,
                    double* gram, double* right) {
  vectorised([=] {
    std::array<Pack, 5> sums;
    for (size_t i = 0; i < size; i += Pack::size) {
      const Pack value = Pack::load(x + i);
      const Pack weight = Pack::load(weights + i);
      sums[0] += weight;
      sums[1] += weight * value;
      sums[2] += weight * value * value;
      sums[3] += Pack::load(score + i);
      sums[4] += Pack::load(score + i) * value;
    }
    gram[0] = sums[0].sum();
    gram[2] = sums[1].sum();
    gram[3] = sums[2].sum();
    right[0] = sums[3].sum();
    right[1] = sums[4].sum();
  });
}

/// Adds a block's part to row `a` of the matrix, if few of its rows count, as with a dummy.
bool add_if_sparse(const Columns& table, const double* weights, size_t a, size_t first, size_t last,
                   double* gram_row) {
  const double* own = table.column(a);
  std::array<size_t, block_rows / 8> rows;
  size_t count = 0;
  for (size_t i = first; i < last; ++i) {
    if (own[i] == 0) continue;
    if (8 * (count + 1) > last - first) return false;
    rows[count++] = i;
  }
  for (const size_t i : std::span(rows).first(count)) {
    const double weighted = weights[i] * own[i];
    for (size_t b = 0; b <= a; ++b) gram_row[b] += weighted * table.column(b)[i];
  }
  return true;
}

/// Three rows of the matrix at a time keep the processor's registers full.
constexpr size_t tile = 3;

/// Adds a block's part to the listed rows of the matrix, which ascend. A row or a column that only
/// fills up the tile repeats the one before it, and is dropped.
ROBREG_INLINE void add_dense(const Columns& table, size_t k, const double* weights,
                             const std::array<size_t, tile>& listed, size_t count, size_t first,
                             size_t last, double* gram) {
  std::array<const double*, tile> own;
  for (size_t r = 0; r < tile; ++r) own[r] = table.column(listed[std::min(r, count - 1)]);
  const size_t widest = listed[count - 1];
  for (size_t b = 0; b <= widest; b += tile) {
    std::array<const double*, tile> others;
    for (size_t c = 0; c < tile; ++c) others[c] = table.column(std::min(b + c, widest));
    std::array<std::array<Pack, tile>, tile> sums;
    for (size_t i = first; i < last; i += Pack::size) {
      for (size_t r = 0; r < tile; ++r) {
        const Pack weighted = Pack::load(weights + i) * Pack::load(own[r] + i);
        for (size_t c = 0; c < tile; ++c) sums[r][c] += weighted * Pack::load(others[c] + i);
      }
    }
    for (size_t r = 0; r < tile; ++r) {
      for (size_t c = 0; c < tile; ++c) {
        if (r < count && b + c <= listed[r]) gram[listed[r] * k + b + c] += sums[r][c].sum();
      }
    }
  }
}

/// Goes through the rows in blocks that stay in the cache.
void equations_of_rows(const Columns& table, size_t k, const double* weights, const double* score,
                       size_t start, size_t end, double* gram, double* right) {
  std::fill_n(gram, k * k, 0);
  std::fill_n(right, k, 0);
  for (size_t first = start; first < end; first += block_rows) {
    const size_t last = std::min(end, first + block_rows);
    add_column_moments(table, score, first, last, {right, k});
    vectorised([=, &table] {
      std::array<size_t, tile> dense{};
      size_t count = 0;
      for (size_t a = 0; a < k; ++a) {
        if (k < wide || !add_if_sparse(table, weights, a, first, last, gram + a * k))
          dense[count++] = a;
        if (count == tile || (count > 0 && a + 1 == k))
          add_dense(table, k, weights, dense, std::exchange(count, 0), first, last, gram);
      }
    });
    allow_interrupt((last - first) * k * k / 8);
  }
}

}  // namespace

void normal_equations(const Columns& table, size_t k, const double* weights, const double* score,
                      double* gram, double* right) {
  const size_t size = table.stride();
  if (size <= most_unshared_rows)
    return equations_of_rows(table, k, weights, score, 0, size, gram, right);
  const auto of_block = [&](size_t first, size_t end) {
    Vector own(k * k + k);
    equations_of_rows(table, k, weights, score, first, end, own.data(), &own[k * k]);
    return own;
  };
  const Vector sums = join_blocks(size, of_block, add_entries);
  std::copy_n(sums.data(), k * k, gram);
  std::copy_n(&sums[k * k], k, right);
}

const double* anchored(const Sample& sample, const double* weights, Vector& buffer) {
  constexpr double trace = 1e-6;
  double* out = filled(buffer, sample.stride());
  const LargeFactor& factor = sample.large_factor;
  const size_t k = factor ? factor.rest.width() : sample.k();
  const double* columns = factor ? factor.rest.column(0) : sample.column(0);
  vectorised([=, size = sample.stride()] {
    for (size_t j = 0; j < k; ++j) {
      for (size_t i = 0; i < size; i += Pack::size)
        max(abs(Pack::load(columns + j * size + i)), Pack::load(out + i)).store(out + i);
    }
  });
  // Less for a long row, or a leverage point would hold the slopes in place too.
  for (size_t i = 0; i < sample.rows(); ++i)
    out[i] = weights[i] != 0 ? weights[i] : trace / std::max(square(out[i]), epsilon);
  return out;
}

bool LeastSquares::newton_step(const Sample& sample, const double* curvature, const double* score,
                               double* coef) {
  const size_t k = sample.k();
  double* gram = sample.large_factor ? nullptr : ensure_size(gram_, k * k);
  double* step = ensure_size(step_, k);
  if (sample.large_factor) {
    if (!absorbed_.solve(sample, curvature, score, step)) return false;
  } else if (sample.is_line()) {
    line_equations(sample.predictor(0), curvature, score, sample.stride(), gram, step);
    const double mean = gram[2] / gram[0];
    const double variation = gram[3] - mean * gram[2];
    if (!(gram[0] > 0 && variation > least_variation * std::abs(gram[3]))) return false;
    step[1] = (step[1] - mean * step[0]) / variation;
    step[0] = step[0] / gram[0] - mean * step[1];
  } else {
    normal_equations(sample, k, curvature, score, gram, step);
    if (!cholesky(gram, k)) return false;
    cholesky_solve(gram, k, step);
  }
  if (!std::isfinite(step[0])) return false;
  for (size_t j = 0; j < k; ++j) coef[j] += step[j];
  return true;
}

void LeastSquares::chord_step(const Sample& sample, const double* score, double* coef) {
  const size_t k = sample.k();
  if (sample.large_factor) {
    absorbed_.solve_again(sample, score, step_.data());
  } else {
    column_moments(sample, score, {step_.data(), k});
    cholesky_solve(gram_.data(), k, step_.data());
  }
  for (size_t j = 0; j < k; ++j) coef[j] += step_[j];
}

bool LeastSquares::step(const Sample& sample, const double* weights, const double* score,
                        double* coef) {
  if (newton_step(sample, weights, score, coef))
    return !sample.large_factor || absorbed_.determines_all();
  const size_t k = sample.k();
  if (k >= wide && newton_step(sample, anchored(sample, weights, scratch_), score, coef))
    return false;
  const size_t rows = std::max(sample.rows(), k);
  scratch_.assign(rows * (k + 1), 0);
  for (size_t i = 0; i < sample.rows(); ++i) {
    if (!(weights[i] > 0)) continue;
    const double root = std::sqrt(weights[i]);
    for (size_t j = 0; j < k; ++j) scratch_[j * rows + i] = root * sample.column(j)[i];
    scratch_[k * rows + i] = score[i] / root;
  }
  const size_t rank = least_squares(scratch_.data(), rows, k, &scratch_[k * rows], step_.data());
  for (size_t j = 0; j < k; ++j) coef[j] += step_[j];
  return rank == k;
}

bool LeastSquares::reweighted_step(const Sample& sample, const double* weights,
                                   const Residuals& residuals, double* coef, bool same_matrix) {
  const size_t size = sample.stride();
  double* score = ensure_size(score_, size);
  for_blocks(size, [&](size_t first, size_t end) {
    vectorised([=, values = residuals.values()] {
      for (size_t i = first; i < end; i += Pack::size) {
        const Pack weight = Pack::load(weights + i);
        if_less(0.0, weight, weight * Pack::load(values + i)).store(score + i);
      }
    });
  });
  if (!same_matrix) return step(sample, weights, score, coef);
  chord_step(sample, score, coef);
  return true;
}

bool LeastSquares::fit(const Sample& sample, const double* weights, std::span<double> coef,
                       Residuals& residuals) {
  std::ranges::fill(coef, 0);
  residuals.update(sample, coef.data());
  bool determined = true;
  // The normal equations square the condition number; further steps win the digits back.
  double last_move = 0;
  for (int round = 0; round < 4; ++round) {
    determined = reweighted_step(sample, weights, residuals, coef.data());
    const double move = residuals.update(sample, coef.data());
    if (move <= settled_share * last_move) break;
    last_move = std::max(last_move, move);
  }
  return determined;
}

}  // namespace robreg
