/// A quantile fit depends only on the side on which a far row lies. So it is enough to solve for a
/// band of rows around a good start, if the others then prove to have kept their sides (Portnoy and
/// Koenker 1997; for resamples and many quantiles, Chernozhukov, Fernandez-Val and Melly 2022).
#pragma once

#include "solvers/simplex/simplex.hpp"

namespace robreg {

struct Band {
  Vector start;
  /// About this share of the weight is in it.
  double share = 0;
  std::vector<Index> rows;
  /// The sign of each other row's residual, and 0 for those rows. Padded.
  std::vector<std::int8_t> sides;
};

/// What choosing a band needs to know of a sample, whatever its weights then are.
class Geometry {
 public:
  explicit Geometry(const Sample& sample);

  [[nodiscard]] const Sample& sample() const { return sample_; }
  [[nodiscard]] const Metric& metric() const { return metric_; }
  /// How far an error in the coefficients can move each row's fitted value.
  [[nodiscard]] Values lengths() const { return lengths_; }

  /// The share of the rows that a fit is likely to stay among, if the share of the weight below it
  /// errs with this variance.
  [[nodiscard]] double likely_share(double variance) const;
  [[nodiscard]] Band band_around(Values start, double share) const;

 private:
  const Sample& sample_;
  Metric metric_;
  Vector lengths_;
};

class BandSolver {
 public:
  explicit BandSolver(const Geometry& geometry) : geometry_(geometry) {}

  /// A weight for each row, padded; 0 leaves it out. They must outlive the next calls.
  void set_weights(const double* weights);

  /// False if the minimum lies well outside the band, or there is none.
  bool solve_within(const Band& band, double q, std::span<double> coef);
  /// After that has failed. False if there is no minimum.
  bool solve_beyond(const Band& band, double q, std::span<double> coef);

  [[nodiscard]] double sensitivity() const { return simplex_.sensitivity(); }

 private:
  void take_rows();
  size_t admit_crossed_rows(Values coef);

  const Geometry& geometry_;
  const double* weights_ = nullptr;
  Vector column_sums_;
  std::vector<Index> rows_;
  Sample part_;
  /// Each held row's weight times q or q - 1.
  Vector scores_;
  Vector held_gradient_;
  Vector fitted_;
  Simplex simplex_;
};

}  // namespace robreg
