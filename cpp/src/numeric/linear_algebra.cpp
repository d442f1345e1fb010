#include "numeric/linear_algebra.hpp"

#include "numeric/simd.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

/// `dot` in sixteen separate sums, which need not wait for one another.
ROBREG_INLINE double long_dot(const double* a, const double* b, size_t size) {
  const size_t whole = size / lane_count;
  LanePacks sums;
  for (size_t i = 0; i < whole; ++i) {
    for (size_t q = 0; q < lane_packs; ++q) sums[q] += lanes_at(a, i, q) * lanes_at(b, i, q);
  }
  const size_t done = whole * lane_count;
  return (sums[0] + sums[1] + sums[2] + sums[3]).sum() + dot(a + done, b + done, size - done);
}

}  // namespace

bool cholesky(double* matrix, size_t size) {
  // A column at a time, whose entries need not wait for one another's divisions.
  for (size_t b = 0; b < size; ++b) {
    double* above = matrix + b * size;
    const double pivot = above[b] - dot(above, above, b);
    if (!(pivot > least_pivot_share * std::abs(above[b]))) return false;
    const double root = above[b] = std::sqrt(pivot);
    const auto fill_column = [=](auto product) {
      for (size_t a = b + 1; a < size; ++a) {
        double* row = matrix + a * size;
        row[b] = (row[b] - product(row)) / root;
      }
    };
    if (b < lane_count) {
      fill_column([=](const double* row) { return dot(row, above, b); });
    } else {
      vectorised([=] { fill_column([=](const double* row) { return long_dot(row, above, b); }); });
      allow_interrupt(b * (size - b));
    }
  }
  return true;
}

void cholesky_solve(const double* factor, size_t size, double* vector) {
  for (size_t a = 0; a < size; ++a)
    vector[a] = (vector[a] - dot(factor + a * size, vector, a)) / factor[a * size + a];
  for (size_t a = size; a-- > 0;) {
    vector[a] /= factor[a * size + a];
    for (size_t b = 0; b < a; ++b) vector[b] -= factor[a * size + b] * vector[a];
  }
}

void invert_lower(double* factor, size_t size) {
  for (size_t a = 0; a < size; ++a) {
    double* row = factor + a * size;
    row[a] = 1 / row[a];
    for (size_t b = 0; b < a; ++b) {
      const double share = -row[a] * row[b];
      row[b] = 0;
      for (size_t c = 0; c <= b; ++c) row[c] += share * factor[b * size + c];
    }
  }
}

bool invert(Vector& matrix, size_t size) {
  const auto row = [&](size_t a) { return matrix.data() + a * size; };
  std::vector<size_t> swapped(size);
  for (size_t a = 0; a < size; ++a) {
    size_t best = a;
    for (size_t b = a + 1; b < size; ++b) {
      if (std::abs(row(b)[a]) > std::abs(row(best)[a])) best = b;
    }
    swapped[a] = best;
    if (best != a) std::swap_ranges(row(a), row(a) + size, row(best));
    const double pivot = row(a)[a];
    if (!std::isnormal(pivot)) return false;
    row(a)[a] = 1;
    for (size_t c = 0; c < size; ++c) row(a)[c] /= pivot;
    for (size_t b = 0; b < size; ++b) {
      if (b == a) continue;
      const double factor = row(b)[a];
      row(b)[a] = 0;
      for (size_t c = 0; c < size; ++c) row(b)[c] -= factor * row(a)[c];
    }
  }
  for (size_t a = size; a-- > 0;) {
    for (size_t b = 0; b < size; ++b) std::swap(row(b)[a], row(b)[swapped[a]]);
  }
  return true;
}

double OrthonormalBasis::remove_from(double* vector) const {
  // Twice, because one round of Gram-Schmidt leaves nearly dependent vectors crooked.
  for (int round = 0; round < 2; ++round) {
    for (size_t start = 0; start < basis_.size(); start += dimension_) {
      const double along = dot(&basis_[start], vector, dimension_);
      for (size_t a = 0; a < dimension_; ++a) vector[a] -= along * basis_[start + a];
    }
  }
  return std::sqrt(dot(vector, vector, dimension_));
}

bool OrthonormalBasis::extend(double* vector, double tolerance) {
  const double before = std::sqrt(dot(vector, vector, dimension_));
  const double length = remove_from(vector);
  if (!(length > tolerance * before)) return false;
  for (size_t a = 0; a < dimension_; ++a) basis_.push_back(vector[a] / length);
  return true;
}

}  // namespace robreg
