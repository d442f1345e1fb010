#include "statistics/sn_covariance.hpp"

#include <utility>

#include "numeric/checks.hpp"
#include "numeric/interrupt.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/special.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

/// The repeated median of the products of differences.
double sn_cross(const Columns& table, const double* u, const double* v, Workspace& work) {
  const size_t rows = table.rows();
  double* products = room(work.scratch, 3 * rows);
  double* others = products + rows;
  double* medians = others + rows;
  std::copy_n(table.weights(), rows, others);
  for (size_t i = 0; i < rows; ++i) {
    for (size_t l = 0; l < rows; ++l) products[l] = (u[i] - u[l]) * (v[i] - v[l]);
    --others[i];
    medians[i] = work.select.median({products, others, rows, table.total - 1});
    ++others[i];
    allow_interrupt(rows);
  }
  return square(1.1926) * work.select.median(table.weighted(medians));
}

/// Rotates to the eigenvectors and rescales. The old rows are the new times `back`, kept up to
/// date.
void orthogonalise(Columns& table, Vector& back, Workspace& work) {
  const size_t d = table.width();
  Vector matrix(d * d, 1);
  for (size_t a = 0; a < d; ++a) {
    for (size_t b = 0; b < a; ++b) {
      matrix[a * d + b] = matrix[b * d + a] =
          sn_cross(table, table.column(a), table.column(b), work);
    }
  }
  const Vector vectors = eigenvectors(matrix, d);
  const Columns old = table;
  const Vector old_back = std::exchange(back, Vector(d * d, 0));
  for (size_t a = 0; a < d; ++a) {
    double* column = table.column(a);
    std::fill_n(column, table.stride(), 0);
    for (size_t b = 0; b < d; ++b)
      padded_add(column, vectors[a * d + b], old.column(b), table.stride());
    const double scale = std::max(raw_sn(table.weighted(column), work), 1e-8);
    for (size_t i = 0; i < table.rows(); ++i) column[i] /= scale;
    for (size_t b = 0; b < d; ++b) {
      for (size_t c = 0; c < d; ++c)
        back[a * d + c] += scale * vectors[a * d + b] * old_back[b * d + c];
    }
  }
}

}  // namespace

double positive_sn(const Weighted& column, const std::string& name, Workspace& work) {
  const double scale = raw_sn(column, work);
  if (scale > 0) return scale;
  throw InputError("the Sn scale of " + name + " is zero, because most of its values are tied");
}

SnCovariance standardised_sn_covariance(Columns& table, Workspace& work) {
  require_rows(table.total, 3, "sn_cov");
  require_at_most(table.rows(), max_quadratic_rows, "rows for sn_cov");
  const size_t d = table.width();
  const size_t rows = table.rows();
  Vector back(d * d, 0);
  for (size_t a = 0; a < d; ++a) back[a * d + a] = 1;
  orthogonalise(table, back, work);
  orthogonalise(table, back, work);

  SnCovariance result{Vector(d, 0), Vector(d * d, 0), Vector(rows, 0), {}};
  for (size_t a = 0; a < d; ++a) {
    const double* column = table.column(a);
    const double median = work.select.median(table.weighted(column));
    for (size_t i = 0; i < rows; ++i) result.distances[i] += square(column[i] - median);
    for (size_t b = 0; b < d; ++b) {
      result.location[b] += median * back[a * d + b];
      for (size_t c = 0; c < d; ++c) result.scatter[b * d + c] += back[a * d + b] * back[a * d + c];
    }
  }
  const auto df = static_cast<double>(d);
  const double cutoff = madn_factor * work.select.median(table.weighted(result.distances.data())) *
                        chi_squared_quantile(0.95, df) / chi_squared_quantile(0.5, df);
  for (const double distance : result.distances) result.kept.push_back(distance <= cutoff ? 1 : 0);
  return result;
}

SnCovariance sn_covariance(Columns& table, std::span<const std::string> names, Workspace& work) {
  const size_t d = table.width();
  Vector medians(d);
  Vector scales(d);
  for (size_t j = 0; j < d; ++j) {
    double* column = table.column(j);
    medians[j] = work.select.median(table.weighted(column));
    scales[j] = positive_sn(table.weighted(column), column_name(names, j), work);
    for (size_t i = 0; i < table.rows(); ++i) column[i] = (column[i] - medians[j]) / scales[j];
  }
  SnCovariance result = standardised_sn_covariance(table, work);
  for (size_t a = 0; a < d; ++a) {
    result.location[a] = medians[a] + scales[a] * result.location[a];
    for (size_t b = 0; b < d; ++b) result.scatter[a * d + b] *= scales[a] * scales[b];
  }
  return result;
}

}  // namespace robreg
