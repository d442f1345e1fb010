#include "solvers/reweighting/absorbed_equations.hpp"

#include "numeric/checks.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/products.hpp"
#include "parallel/helpers.hpp"
#include "solvers/reweighting/least_squares.hpp"

namespace robreg {

bool AbsorbedEquations::solve(const Sample& sample, const double* curvature, const double* score,
                              double* step) {
  const LargeFactor& factor = sample.large_factor;
  const size_t q = factor.others();
  gram_.resize(q * q);
  right_.resize(q);
  normal_equations(factor.rest, q, curvature, score, gram_.data(), right_.data());
  by_level_ = join_blocks(
      sample.rows(),
      [&, size = sample.stride(), columns = factor.rest.column(0)](size_t first, size_t end) {
        Vector sums(factor.count * (q + 2), 0);
        for (size_t i = first; i < end; ++i) {
          double* own = &sums[factor.levels[i] * (q + 2)];
          const double value = columns[q * size + i];
          const double weighted = curvature[i] * value;
          for (size_t c = 0; c <= q; ++c) own[c] += weighted * columns[c * size + i];
          own[q + 1] += score[i] * value;
        }
        return sums;
      },
      add_entries);

  least_pivots_.resize(q);
  for (size_t a = 0; a < q; ++a) least_pivots_[a] = least_pivot_share * std::abs(gram_[a * q + a]);
  determines_all_ = true;
  for (size_t level = 0; level < factor.count; ++level) {
    double* own = &by_level_[level * (q + 2)];
    if (own[q] == 0 && own[q + 1] == 0) {
      own[q] = infinity;
      determines_all_ = false;
    }
    if (!(own[q] > 0)) return false;
    for (size_t a = 0; a < q; ++a) {
      const double share = own[a] / own[q];
      for (size_t b = 0; b <= a; ++b) gram_[a * q + b] -= share * own[b];
    }
  }
  holds_intercept_ = sample.design->has_intercept && std::abs(gram_[0]) <= least_pivots_[0];
  if (holds_intercept_) {
    for (size_t a = 0; a < q; ++a) gram_[a * q] = a == 0 ? 1 + least_pivots_[0] : 0;
    determines_all_ = false;
  }
  if (!cholesky(gram_.data(), q)) return false;
  // The pivots must also stand out from what the levels took.
  for (size_t a = 0; a < q; ++a) {
    if (!(square(gram_[a * q + a]) > least_pivots_[a])) return false;
  }
  finish(factor, step);
  return all_finite({step, sample.k()});
}

void AbsorbedEquations::solve_again(const Sample& sample, const double* score, double* step) {
  const LargeFactor& factor = sample.large_factor;
  const size_t width = factor.others() + 2;
  column_moments(factor.rest, score, right_);
  double* sums = &by_level_[width - 1];
  for (size_t level = 0; level < factor.count; ++level) sums[level * width] = 0;
  for (size_t i = 0; i < sample.rows(); ++i)
    sums[factor.levels[i] * width] += score[i] * factor.values()[i];
  finish(factor, step);
}

void AbsorbedEquations::finish(const LargeFactor& factor, double* step) {
  const size_t q = factor.others();
  for (size_t level = 0; level < factor.count; ++level) {
    const double* own = &by_level_[level * (q + 2)];
    const double alone = own[q + 1] / own[q];
    for (size_t a = 0; a < q; ++a) right_[a] -= own[a] * alone;
  }
  if (holds_intercept_) right_[0] = 0;
  cholesky_solve(gram_.data(), q, right_.data());
  for (size_t a = 0; a < q; ++a) step[factor.place_of(a)] = right_[a];
  for (size_t level = 0; level < factor.count; ++level) {
    const double* own = &by_level_[level * (q + 2)];
    step[factor.first + level] = (own[q + 1] - dot(own, right_.data(), q)) / own[q];
  }
}

}  // namespace robreg
