#pragma once

#include "model/sample.hpp"
#include "robreg/estimator.hpp"
#include "statistics/scale.hpp"

namespace robreg {

/// The costly part of a design that no response changes.
struct PredictorExtents {
  explicit PredictorExtents(const Data& data);

  std::vector<Extent> columns;
};

/// Checked regression data in standard units, with equal rows merged.
///
/// Units are powers of two, and only a column far from 0 is centred, so standardising loses no
/// digits. A resample's rows keep the order in which they first occur. An estimator therefore sees
/// the same sample from counts as from repeated rows, and even a random search gives one answer.
class Design {
 public:
  explicit Design(const Data& data);
  Design(const Design&) = delete;
  Design& operator=(const Design&) = delete;

  [[nodiscard]] const CountedSample& whole() const { return whole_; }
  /// For each input row, its row in `whole`.
  [[nodiscard]] std::span<const Index> slots() const { return slots_; }
  [[nodiscard]] double y_unit() const { return units_.back(); }
  [[nodiscard]] double y_centre() const { return centres_.back(); }

  /// Throws `InputError` unless the data determine every coefficient.
  void require_full_rank() const;

  void to_input_units(std::span<double> coef) const;
  void to_standard_units(std::span<double> coef) const;

 private:
  void standardise(Sample& table, const PredictorExtents* known);
  void merge_equal_rows(Sample table);

  DesignInfo info_;
  CountedSample whole_;
  std::vector<Index> slots_;
  Vector centres_;
  Vector units_;
};

/// Turns row counts into samples.
class Gatherer {
 public:
  explicit Gatherer(const Design& design) : design_(design) {}

  /// Valid until the next call.
  const CountedSample& operator()(std::span<const Count> counts);

 private:
  const Design& design_;
  CountedSample sample_;
  std::vector<Index> present_;
  std::vector<Count> merged_;
};

}  // namespace robreg
