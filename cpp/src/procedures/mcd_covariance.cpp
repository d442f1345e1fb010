#include "procedures/mcd_covariance.hpp"

#include "numeric/special.hpp"
#include "solvers/subset_search/mcd.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

// The share of a normal law that reweighting keeps.
constexpr double regular_share = 0.975;

[[noreturn]] void refuse_singular(const std::string& cause) {
  throw InputError("the MCD is singular: " + cause);
}

/// The table as the predictors of a sample, each less its median and over a power of two.
struct StandardTable {
  StandardTable(Values table, size_t width, size_t kept, ColumnNames names) {
    const size_t rows = table.size() / width;
    info.spreads.assign(width + 2, 1);
    sample.design = &info;
    sample.reshape(rows, width + 2);
    sample.total = static_cast<double>(rows);
    std::fill_n(sample.column(0), rows, 1);
    std::fill_n(sample.column(width + 1), rows, 0);
    std::fill_n(sample.weights(), rows, 1);
    for (size_t i = 0; i < rows; ++i) {
      for (size_t j = 0; j < width; ++j) sample.column(j + 1)[i] = table[i * width + j];
    }
    Workspace work;
    for (size_t j = 0; j < width; ++j) standardise(j, kept, column_name(names, j), work);
    if (const auto j = sample.dependent_predictor())
      refuse_singular(column_name(names, *j) + " is collinear with the columns before it");
  }

  void standardise(size_t j, size_t kept, const std::string& name, Workspace& work) {
    const std::span values(sample.column(j + 1), sample.rows());
    const Extent extent = extent_of(sample.weighted(values.data()), work);
    centres.push_back(extent.median);
    units.push_back(binary_unit(extent.spread));
    const double per_unit = 1 / units[j];
    const double rounding = 4 * epsilon * std::abs(extent.median) * per_unit;
    size_t tied = 0;
    for (double& value : values) {
      value = (value - extent.median) * per_unit;
      tied += static_cast<size_t>(std::abs(value) <= rounding);
    }
    if (!is_computable(values))
      throw InputError("the values of " + name + " span too wide a range to compute with");
    if (tied >= kept) {
      refuse_singular(name + " has one value in " + std::to_string(tied) + " rows, and h is " +
                      std::to_string(kept) + "; leave that column out, or raise h");
    }
  }

  DesignInfo info;
  Sample sample;
  Vector centres;
  Vector units;
};

/// With one variable the best rows are neighbours in order, so all choices can be tried.
Vector best_window(const Sample& sample, size_t kept) {
  const size_t rows = sample.rows();
  const Values x(sample.predictor(0), rows);
  const Order order = ascending(x);
  // Sums run outwards from the middle, which every window reaches, so no outlier spoils the others.
  Vector sums(rows + 1);
  Vector squares(rows + 1);
  for (size_t i = rows / 2; i < rows; ++i) {
    sums[i + 1] = sums[i] + x[order[i]];
    squares[i + 1] = squares[i] + square(x[order[i]]);
  }
  for (size_t i = rows / 2; i-- > 0;) {
    sums[i] = sums[i + 1] + x[order[i]];
    squares[i] = squares[i + 1] + square(x[order[i]]);
  }
  size_t best = 0;
  double least = infinity;
  for (size_t first = 0, end = kept; end <= rows; ++first, ++end) {
    const double variation =
        squares[first] + squares[end] - square(sums[first] + sums[end]) / static_cast<double>(kept);
    if (!(variation < least * (1 - same_score))) continue;
    least = variation;
    best = first;
  }
  Vector weights(sample.stride());
  for (const Index i : std::span(order).subspan(best, kept)) weights[i] = 1;
  return weights;
}

/// Of the rows that share a weight at the edge, the first are taken whole.
Vector whole_rows(Vector weights, size_t kept) {
  size_t missing = kept - static_cast<size_t>(std::ranges::count(weights, 1));
  for (double& weight : weights) {
    if (weight == std::floor(weight)) continue;
    weight = static_cast<double>(missing > 0);
    if (missing > 0) --missing;
  }
  return weights;
}

/// `share` is how much of a normal law the rows stand for, from its centre outwards.
McdCovariance::Estimate estimate_of(const StandardTable& table, const Mcd::Ellipsoid& rows,
                                    double share) {
  const size_t p = table.sample.p();
  const auto df = static_cast<double>(p);
  const double widening =
      share < 1 ? share / chi_squared_cdf(chi_squared_quantile(share, df), df + 2) : 1;
  const auto sum = [&](size_t a, size_t b) { return rows.gram[a * (p + 1) + b]; };
  const double total = sum(0, 0);
  McdCovariance::Estimate estimate{Vector(p), Vector(p * p), copy_of(rows.distances)};
  for (size_t a = 0; a < p; ++a) {
    const double mean = sum(a + 1, 0) / total;
    estimate.location[a] = table.centres[a] + table.units[a] * mean;
    for (size_t b = 0; b <= a; ++b) {
      const double covariance = (sum(a + 1, b + 1) - mean * sum(b + 1, 0)) / (total - 1);
      estimate.scatter[a * p + b] = widening * covariance * table.units[a] * table.units[b];
      estimate.scatter[b * p + a] = estimate.scatter[a * p + b];
    }
  }
  for (double& distance : estimate.distances) distance /= widening;
  return estimate;
}

}  // namespace

McdCovariance mcd_covariance(Values table, size_t width, size_t kept, ColumnNames names) {
  require_table(table, width, "the table");
  const size_t rows = table.size() / width;
  require(kept > width && 2 * kept >= rows && kept <= rows,
          "h must exceed the number of columns, and lie between half of the rows and all");
  const StandardTable standard(table, width, kept, names);
  const Sample& sample = standard.sample;
  Mcd mcd;
  const auto ellipsoid_of = [&](const Vector& weights) {
    auto found = mcd.ellipsoid(sample, weights.data());
    if (found) return std::move(*found);
    refuse_singular(
        "at least " + std::to_string(std::ranges::count(weights, 1)) + " of the " +
        std::to_string(rows) + " rows lie on one plane, or include a gross outlier; " +
        "leave out a column that the others determine in those rows, or choose another h");
  };
  const auto h = static_cast<double>(kept);
  Vector weights =
      width == 1 ? best_window(sample, kept) : whole_rows(mcd.best_rows(sample, h), kept);
  const Mcd::Ellipsoid best = ellipsoid_of(weights);

  McdCovariance result;
  result.objective = best.log_determinant;
  for (const double unit : standard.units) result.objective += 2 * std::log(unit);
  result.raw = estimate_of(standard, best, h / sample.total);
  const double limit = chi_squared_quantile(regular_share, static_cast<double>(width));
  result.outliers.resize(rows);
  for (size_t i = 0; i < rows; ++i) {
    result.outliers[i] = static_cast<std::uint8_t>(result.raw.distances[i] > limit);
    weights[i] = 1 - result.outliers[i];
  }
  result.reweighted = estimate_of(standard, ellipsoid_of(weights), regular_share);
  return result;
}

}  // namespace robreg
