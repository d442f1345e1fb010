/// Small dense problems. Matrices are row-major unless a comment says otherwise.
#pragma once

#include "numeric/basics.hpp"

namespace robreg {

/// A pivot of a Gram matrix below this share of its diagonal entry has too few digits to divide by.
inline constexpr double least_pivot_share = 1e-11;

inline double dot(const double* a, const double* b, size_t size) {
  double sum = 0;
  for (size_t i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

inline double quadratic_form(const Vector& matrix, Values vector) {
  const size_t size = vector.size();
  double sum = 0;
  for (size_t a = 0; a < size; ++a) sum += vector[a] * dot(&matrix[a * size], vector.data(), size);
  return sum;
}

/// Replaces the lower triangle by its Cholesky factor. False if the matrix is not safely positive
/// definite.
bool cholesky(double* matrix, size_t size);
/// Solves L L' v = vector in place.
void cholesky_solve(const double* factor, size_t size, double* vector);

/// Inverts a lower triangle in place.
void invert_lower(double* factor, size_t size);
/// Inverts in place; false if the matrix is singular.
bool invert(Vector& matrix, size_t size);

/// Minimises |A v - b| by pivoted QR, for a column-major A that it overwrites. Dependent columns
/// get 0. Returns the rank.
size_t least_squares(double* columns, size_t rows, size_t width, const double* b, double* solution);

/// The upper triangular R with R'R = A'A, found without squaring, for at least `width` rows.
Vector triangular_factor(Values matrix, size_t width);

/// Orthonormal eigenvectors of a symmetric matrix, a row each.
Vector eigenvectors(const Vector& matrix, size_t size);

/// An orthonormal basis that grows a vector at a time.
class OrthonormalBasis {
 public:
  void reset(size_t dimension) {
    dimension_ = dimension;
    basis_.clear();
  }
  [[nodiscard]] size_t rank() const { return basis_.size() / dimension_; }
  /// Takes from `vector` its part in the span, and returns the length of the rest.
  double remove_from(double* vector) const;
  /// Adds `vector`, which it overwrites, unless it lies in the span to a relative `tolerance`.
  bool extend(double* vector, double tolerance);

 private:
  size_t dimension_ = 1;
  Vector basis_;
};

}  // namespace robreg
