#pragma once

#include "model/large_factor.hpp"
#include "model/tolerances.hpp"
#include "robreg/statistic.hpp"

namespace robreg {

/// Facts about the whole data that every resample shares.
struct DesignInfo {
  /// If so, its column stands before the predictors, and its coefficient before the slopes.
  bool has_intercept = true;
  /// For each column, in standard units.
  Vector spreads;
  /// The relative error that the predictors carry from their offsets.
  double precision = 0;
  /// The response's unit over the last predictor's.
  double unit_ratio = 1;
  std::vector<std::string> predictor_names;
  /// Empty, unless precision weights have scaled the rows. It then has the input rows as they were,
  /// each with the factor that scaled it in place of a weight.
  Columns unscaled;

  [[nodiscard]] bool is_scaled() const { return unscaled.rows() > 0; }
};

/// Column numbers for a loop. Clang before 16 cannot compile libstdc++'s `std::views::iota`.
struct ColumnRange {
  size_t next;
  size_t stop;

  [[nodiscard]] ColumnRange begin() const { return *this; }
  [[nodiscard]] size_t end() const { return stop; }
  size_t operator*() const { return next; }
  void operator++() { ++next; }
  bool operator==(size_t column) const { return next == column; }
};

/// Rows of the model matrix and then the response, in standard units, with any real weights. Their
/// `total` says nothing about the number of observations.
class Sample : public Columns {
 public:
  const DesignInfo* design = nullptr;
  /// If the design is scaled, each row's place in its `unscaled`.
  std::vector<Index> origins;
  /// A second form of the model matrix, if it has one. It does not follow changes to the columns.
  LargeFactor large_factor;

  /// The numbers of coefficients and of predictors.
  [[nodiscard]] size_t k() const { return width() - 1; }
  [[nodiscard]] size_t p() const { return k() - first_predictor(); }
  /// Whether the first column is all ones, which a scaled intercept's is not.
  [[nodiscard]] bool has_ones() const { return design->has_intercept && !design->is_scaled(); }
  [[nodiscard]] bool is_line() const { return has_ones() && p() == 1; }

  [[nodiscard]] size_t first_predictor() const { return design->has_intercept ? 1 : 0; }
  [[nodiscard]] ColumnRange predictor_columns() const { return {first_predictor(), k()}; }
  [[nodiscard]] const double* predictor(size_t j) const { return column(first_predictor() + j); }
  [[nodiscard]] const double* y() const { return column(k()); }

  /// Code that calls `intercept` needs a design that has one.
  [[nodiscard]] double& intercept(std::span<double> coef) const { return coef.front(); }
  [[nodiscard]] std::span<double> slopes(std::span<double> coef) const {
    return coef.subspan(first_predictor());
  }

  /// The factor by which precision weights have scaled a row. A typical one is 1.
  [[nodiscard]] double factor(size_t row) const {
    return design->is_scaled() ? design->unscaled.weights()[origins[row]] : 1;
  }
  /// A column without those factors, which hide its ties. It is padded, and may lie in `buffer`.
  [[nodiscard]] const double* unscaled(size_t j, Vector& buffer) const;

  /// Residuals and scales up to this size count as zero.
  [[nodiscard]] double zero() const { return zero_share * design->spreads.back(); }
  /// Up to this far smaller size they are rounding error, and no search can improve on them.
  [[nodiscard]] double rounding() const { return rounding_share_of_zero * zero(); }

  /// Copies the listed rows, with the weights that `weight_of(place)` gives or else their own.
  template <class WeightOf>
  void take(const Sample& from, std::span<const Index> list, WeightOf weight_of) {
    Columns::take(from, list, weight_of);
    design = from.design;
    large_factor.take(from.large_factor, list);
    origins.resize(from.origins.empty() ? 0 : list.size());
    for (size_t i = 0; i < origins.size(); ++i) origins[i] = from.origins[list[i]];
  }
  void take(const Sample& from, std::span<const Index> list) {
    take(from, list, [&](size_t place) { return from.weights()[list[place]]; });
  }

  /// The first predictor that is constant or a linear function of those before it, from 0.
  [[nodiscard]] std::optional<size_t> dependent_predictor() const;
  [[nodiscard]] bool has_full_rank() const { return rows() >= k() && !dependent_predictor(); }

  /// The diagonal of the hat matrix, for one copy of each row.
  [[nodiscard]] Vector leverages() const;
};

/// Values whose weights are whole counts, so that they have ranks.
struct Counted : Weighted {};

/// What an estimator sees of the data or of a resample: the distinct rows, each with its count as
/// weight. Code that needs n, or whole weights, asks for this type. Only an estimator that takes
/// sampling weights sees `fractional` ones, which still add up to n.
class CountedSample : public Sample {
 public:
  /// The number of observations.
  [[nodiscard]] double n() const { return total; }
  [[nodiscard]] double residual_df() const { return n() - static_cast<double>(k()); }
  [[nodiscard]] Counted counted(const double* values) const { return {weighted(values)}; }

  // These two hide the ways in which a `Sample` gets real weights.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  [[nodiscard]] const double* weights() const { return Sample::weights(); }
  template <class CountOf>
    requires std::is_same_v<std::invoke_result_t<CountOf, size_t>, Count>
  void take(const Sample& from, std::span<const Index> list, CountOf count_of) {
    Sample::take(from, list, count_of);
  }
};

/// The fitted values and residuals of a sample, padded.
class Residuals {
 public:
  /// Returns how far the fitted values have moved since the last call, rounding error apart.
  double update(const Sample& sample, const double* coef);

  [[nodiscard]] const double* values() const { return values_.data(); }
  [[nodiscard]] const double* fitted() const { return fitted_.data(); }
  /// The absolute values.
  [[nodiscard]] const double* sizes() const { return sizes_.data(); }

 private:
  Vector fitted_;
  Vector values_;
  Vector sizes_;
  /// Those beside a large factor's.
  Vector other_coef_;
};

}  // namespace robreg
