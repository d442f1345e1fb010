#pragma once

#include "numeric/selection.hpp"
#include "numeric/simd.hpp"

namespace robreg {

/// A table of weighted rows, stored by column. Each column is padded with zeros to whole packs.
class Columns {
 public:
  /// Leaves the values unset.
  void reshape(size_t rows, size_t width) {
    rows_ = rows;
    width_ = width;
    stride_ = padded(rows);
    double* values = ensure_size(values_, stride_ * (width + 1));
    if (rows == 0) return;
    for (size_t j = 1; j <= width + 1; ++j) Pack().store(values + j * stride_ - Pack::size);
  }

  void copy(const Columns& from) {
    reshape(from.rows_, from.width_);
    std::copy_n(from.values_.data(), stride_ * (width_ + 1), values_.data());
    total = from.total;
    fractional = from.fractional;
  }

  /// Copies the listed rows of another table, with the weights that `weight_of(place)` gives.
  template <class WeightOf>
  void take(const Columns& from, std::span<const Index> list, WeightOf weight_of) {
    reshape(list.size(), from.width());
    take_values(from, list);
    double* taken = weights();
    double sum = 0;
    for (size_t i = 0; i < list.size(); ++i) {
      taken[i] = weight_of(i);
      sum += taken[i];
    }
    total = sum;
    fractional = from.fractional;
  }

  /// The same with their own weights.
  void take(const Columns& from, std::span<const Index> list) {
    take(from, list, [&](size_t place) { return from.weights()[list[place]]; });
  }

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] size_t width() const { return width_; }
  [[nodiscard]] size_t stride() const { return stride_; }
  double* column(size_t j) { return values_.data() + j * stride_; }
  [[nodiscard]] const double* column(size_t j) const { return values_.data() + j * stride_; }
  double* weights() { return column(width_); }
  [[nodiscard]] const double* weights() const { return column(width_); }

  /// Any values, one for each row, with the rows' weights.
  [[nodiscard]] Weighted weighted(const double* values) const {
    return {values, weights(), rows_, total, false, fractional};
  }

  /// The sum of the weights.
  double total = 0;
  /// As in `Weighted`.
  bool fractional = false;

 private:
  void take_values(const Columns& from, std::span<const Index> list);

  Vector values_;
  size_t rows_ = 0;
  size_t width_ = 0;
  size_t stride_ = 0;
};

/// A caller's row-major table, checked and copied, each row with its frequency or else 1.
Columns checked_columns(Values table, size_t width, Values frequencies = {});

/// Each row's sum of squares over the first `width` columns, padded.
Vector squared_lengths(const Columns& table, size_t width);

/// The rows' weights where `sizes` are at most the limit, and 0 elsewhere, padded.
Vector weights_within(const Columns& table, const double* sizes, double limit);

/// The sum of a * b, under the rows' weights.
double weighted_dot(const Columns& table, const double* a, const double* b);

/// The sum of the rows' outer products, each times its factor and its weight.
Vector weighted_gram(const Columns& table, Values factors);

/// Orthonormalises `width` columns from `first` on, under the rows' weights, so that the old
/// columns are the new times the upper triangular `factor`. Stops at a column whose part outside
/// those before it is a share of at most `tolerance`, and returns how many were done.
size_t orthonormalise(Columns& table, size_t first, size_t width, Vector& factor,
                      double tolerance = 0);

/// For each row, the first that has the same values in all columns from `first_column` on.
std::vector<Index> first_occurrences(const Columns& table, size_t first_column);

}  // namespace robreg
