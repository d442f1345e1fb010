#include "statistics/sn_covariance.hpp"

#include "numeric/linear_algebra.hpp"
#include "numeric/special.hpp"
#include "parallel/interrupt.hpp"
#include "robreg/random.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

// In units of the columns' scales. A direction in which most rows are tied has none of its own.
constexpr double least_scale = 1e-8;

/// For a row, the median over the other rows of the products of differences in two columns.
class InnerMedians {
 public:
  InnerMedians(const Columns& table, size_t a, size_t b, Workspace& work)
      : table_(table), u_(table.column(a)), v_(table.column(b)), work_(work) {}

  double of(size_t i) {
    const size_t rows = table_.rows();
    double* products = ensure_size(work_.scratch, 2 * rows);
    double* others = products + rows;
    for (size_t l = 0; l < rows; ++l) products[l] = (u_[i] - u_[l]) * (v_[i] - v_[l]);
    std::copy_n(table_.weights(), rows, others);
    --others[i];
    allow_interrupt(rows);
    return work_.select.median({products, others, rows, table_.total - 1});
  }

  /// By counting, which is many times faster than selecting.
  bool is_below(size_t i, double bound) {
    const double with_itself = vectorised([&] {
      Pack sum;
      for (size_t l = 0; l < table_.stride(); l += Pack::size) {
        const Pack products = (u_[i] - Pack::load(u_ + l)) * (v_[i] - Pack::load(v_ + l));
        sum += if_less(products, bound, Pack::load(table_.weights() + l));
      }
      return sum.sum();
    });
    allow_interrupt(table_.rows());
    const double below = with_itself - static_cast<double>(bound > 0);
    const double half = (table_.total - 1) / 2;
    return below == half ? of(i) < bound : below > half;
  }

 private:
  const Columns& table_;
  const double* u_;
  const double* v_;
  Workspace& work_;
};

/// The median of the inner medians. A quickselect over the rows finds the few that must be known;
/// each of the others stands in with a pivot on its own side of the answer.
double sn_cross(const Columns& table, size_t a, size_t b, Workspace& work) {
  constexpr size_t few = 4;
  InnerMedians inner(table, a, b, work);
  Vector medians(table.rows());
  Order rows = all_rows(table.rows());
  std::span<Index> open = rows;
  double rank = Selector::middle_rank(table.total);
  RandomStream random;
  for (int stalls = 0; open.size() > few && stalls < 3;) {
    const double pivot = inner.of(open[random.below(static_cast<Index>(open.size()))]);
    const std::span<Index> upper(
        std::partition(open.begin(), open.end(), [&](Index i) { return inner.is_below(i, pivot); }),
        open.end());
    const std::span<Index> lower = open.first(open.size() - upper.size());
    double weight = 0;
    for (const Index i : lower) weight += table.weights()[i];
    // Ties, or a cut between the two middle rows, leave nothing to drop.
    if (lower.empty() || upper.empty() || weight == rank) {
      ++stalls;
      continue;
    }
    for (const Index i : weight > rank ? upper : lower) medians[i] = pivot;
    open = weight > rank ? lower : upper;
    if (weight < rank) rank -= weight;
  }
  for (const Index i : open) medians[i] = inner.of(i);
  return square(sn_factor) * work.select.median(table.weighted(medians.data()));
}

/// Rotates to the eigenvectors and rescales. The old rows are the new times `back`, kept up to
/// date.
void orthogonalise(Columns& table, Vector& back, Workspace& work) {
  const size_t d = table.width();
  Vector matrix(d * d, 1);
  for (size_t a = 0; a < d; ++a) {
    for (size_t b = 0; b < a; ++b) {
      matrix[a * d + b] = matrix[b * d + a] = sn_cross(table, a, b, work);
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
    const double scale = std::max(raw_sn(table.weighted(column), work), least_scale);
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

SnCovariance sn_covariance(Columns& table, ColumnNames names, Workspace& work) {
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
