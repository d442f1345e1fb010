#pragma once

#include "model/sample.hpp"
#include "robreg/estimator.hpp"
#include "statistics/scale.hpp"

namespace robreg {

/// Throws `InputError` for values or weights that cannot be used.
void require_data(const Data& data);

/// The number of rows, each counted by any frequency.
double observations(const Data& data);

/// Empty unless the checked data have frequency weights.
std::vector<Count> frequencies_of(const Data& data);

/// The statistic of the data as they are, also if it knows nothing of their frequencies.
Vector evaluate_on(const Prepared& statistic, const Data& data);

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
///
/// Without an intercept nothing can be centred, unless some dummies add up to 1, as those of cell
/// means do. The intercept then takes the place of the first, so that both codings give one fit.
class Design {
 public:
  explicit Design(const Data& data);
  Design(const Design&) = delete;
  Design& operator=(const Design&) = delete;

  [[nodiscard]] const CountedSample& whole() const { return whole_; }
  /// For each input row, its row in `whole`.
  [[nodiscard]] std::span<const Index> slots() const { return slots_; }
  /// For each input row, or empty if there are none of that type. The shares have a mean of 1.
  [[nodiscard]] std::span<const Count> frequencies() const { return frequencies_; }
  [[nodiscard]] Values sampling_shares() const { return shares_; }

  /// The unit of scales and of residuals, which with precision weights are the scaled rows'.
  [[nodiscard]] double y_unit() const { return units_.back() * factor_unit_; }
  [[nodiscard]] double y_centre() const { return centres_.back(); }
  /// For each input row, a difference in the response as it was given, from one for each of
  /// `whole`'s.
  [[nodiscard]] Vector in_response_units(const double* values) const;

  /// Throws `InputError` unless the data determine every coefficient.
  void require_full_rank() const;

  void to_input_units(std::span<double> coef) const;
  void to_standard_units(std::span<double> coef) const;

 private:
  /// The input's predictor in a column of the table.
  [[nodiscard]] size_t source_of(size_t column) const;
  void set_weights(Sample& table, const Data& data);
  void standardise(Sample& table, const PredictorExtents* known);
  void scale_rows(Sample& table, Values precisions);
  void merge_equal_rows(Sample table);

  DesignInfo info_;
  CountedSample whole_;
  std::vector<Index> slots_;
  Vector centres_;
  Vector units_;
  std::vector<Count> frequencies_;
  Vector shares_;
  /// The root of the typical precision weight.
  double factor_unit_ = 1;
  /// The predictors from the first to before the second add up to 1, and stand for the intercept.
  std::optional<std::pair<size_t, size_t>> cells_;
};

/// Turns row counts into samples.
class Gatherer {
 public:
  explicit Gatherer(const Design& design) : design_(design) {}

  /// Valid until the next call.
  const CountedSample& operator()(std::span<const Count> counts);
  /// The same as a weight for each row of the whole, padded, and in any unit.
  const double* weights(std::span<const Count> counts);
  /// Whether the counts are the data's own.
  [[nodiscard]] bool is_whole(std::span<const Count> counts) const;

 private:
  void weigh_by_shares(std::span<const Count> counts, std::span<const Index> present);

  const Design& design_;
  CountedSample sample_;
  std::vector<Index> present_;
  std::vector<Count> merged_;
  Vector weights_;
};

}  // namespace robreg
