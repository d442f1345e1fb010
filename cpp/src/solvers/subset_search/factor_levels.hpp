#pragma once

#include "model/sample.hpp"
#include "numeric/sorting.hpp"

namespace robreg {

/// A column that takes two values, and is `on` in the rows of one level.
struct Dummy {
  size_t column;
  double on;
  double off;
  /// Of the rows' weight, where it is on.
  double share;
};

/// The column as a dummy that is on in the lesser part of the rows, if it takes just two values.
std::optional<Dummy> as_dummy(const Sample& sample, size_t column);

/// A level's coefficient rests on its own few rows. A search can leave it on an outlier, and no
/// step leads away from there, as the level's other rows have no weight.
class FactorLevels {
 public:
  /// Takes each run of dummies that exclude one another as a factor. Returns whether any has a
  /// small level.
  bool find(const Sample& sample);

  /// Moves each level, the reference level too, whose fit has at most half of its rows within
  /// `radius`, if it can have more elsewhere. Keeps the residuals up to date, and returns whether
  /// any level moved.
  bool recentre(const Sample& sample, double radius, std::span<double> coef, Residuals& residuals);

 private:
  /// Sets each row's level: 0 for the reference level, and else its dummy's place from 1.
  void label(const Sample& sample, std::span<const Dummy> factor);
  void add_level(const Sample& sample, const Dummy& dummy, size_t level);
  Vector shifts(const Sample& sample, size_t count, double radius, const Residuals& residuals);

  std::vector<std::vector<Dummy>> factors_;
  Vector levels_;
  Vector buffer_;
  std::vector<Index> order_;
  Sorter sorter_;
};

}  // namespace robreg
