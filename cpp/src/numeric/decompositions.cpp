/// The only file that includes Eigen's decompositions, which are slow to compile.
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include "numeric/linear_algebra.hpp"

namespace robreg {
namespace {

/// Divides each column by a power of two near its size, and returns those.
Eigen::VectorXd to_binary_units(Eigen::Ref<Eigen::MatrixXd> matrix) {
  Eigen::VectorXd units(matrix.cols());
  for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
    units(j) = binary_unit(matrix.col(j).cwiseAbs().maxCoeff());
    matrix.col(j) /= units(j);
  }
  return units;
}

}  // namespace

size_t least_squares(double* columns, size_t rows, size_t width, const double* b,
                     double* solution) {
  const auto m = static_cast<Eigen::Index>(rows);
  const auto k = static_cast<Eigen::Index>(width);
  Eigen::Map<Eigen::MatrixXd> matrix(columns, m, k);
  const Eigen::VectorXd units = to_binary_units(matrix);
  Eigen::ColPivHouseholderQR<Eigen::Ref<Eigen::MatrixXd>> qr(matrix);
  constexpr double rank_tolerance = 1e-13;  // A few hundred rounding errors of the largest pivot.
  qr.setThreshold(rank_tolerance);
  // Eigen's own solve ignores the threshold, and would divide by rounding error.
  const Eigen::Index rank = qr.rank();
  Eigen::VectorXd rotated = Eigen::Map<const Eigen::VectorXd>(b, m);
  Eigen::VectorXd pivoted = Eigen::VectorXd::Zero(k);
  for (Eigen::Index j = 0; j < rank; ++j) {
    double workspace = 0;
    rotated.tail(m - j).applyHouseholderOnTheLeft(matrix.col(j).tail(m - j - 1), qr.hCoeffs()(j),
                                                  &workspace);
  }
  pivoted.head(rank) =
      matrix.topLeftCorner(rank, rank).triangularView<Eigen::Upper>().solve(rotated.head(rank));
  Eigen::Map<Eigen::VectorXd>(solution, k) = (qr.colsPermutation() * pivoted).cwiseQuotient(units);
  return static_cast<size_t>(rank);
}

Vector triangular_factor(Values matrix, size_t width) {
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto k = static_cast<Eigen::Index>(width);
  const auto m = static_cast<Eigen::Index>(matrix.size() / width);
  Eigen::MatrixXd scaled = Eigen::Map<const RowMajor>(matrix.data(), m, k);
  const Eigen::VectorXd units = to_binary_units(scaled);
  const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> qr(scaled);
  Vector factor(width * width);
  for (Eigen::Index a = 0; a < k; ++a) {
    for (Eigen::Index b = a; b < k; ++b)
      factor[static_cast<size_t>(a * k + b)] = scaled(a, b) * units(b);
  }
  return factor;
}

Vector eigenvectors(const Vector& matrix, size_t size) {
  const auto k = static_cast<Eigen::Index>(size);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Eigen::Map<const Eigen::MatrixXd>(matrix.data(), k, k));
  const double* vectors = solver.eigenvectors().data();
  return {vectors, vectors + size * size};
}

}  // namespace robreg
