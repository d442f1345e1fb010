#pragma once

#include <optional>
#include <string>

#include "numeric/columns.hpp"

namespace robreg {

/// What an estimator sees of the data or of a resample: its distinct rows in standard units, each
/// with its count as weight. The columns are the ones, the predictors and the response.
class Sample : public Columns {
 public:
  /// Facts about the whole data that every resample shares.
  struct Frame {
    /// For each column, in standard units.
    Vector spreads;
    /// The relative error that the predictors carry from their offsets.
    double precision = 0;
    std::vector<std::string> names;
  };

  const Frame* frame = nullptr;

  /// The number of coefficients.
  [[nodiscard]] size_t k() const { return width() - 1; }
  [[nodiscard]] const double* y() const { return column(k()); }
  /// Residuals and scales up to this size count as zero.
  [[nodiscard]] double zero() const { return 1e-8 * frame->spreads.back(); }

  /// The first predictor that is constant or a linear function of those before it, from 0.
  [[nodiscard]] std::optional<size_t> dependent_predictor() const;

  /// The diagonal of the hat matrix, for one copy of each row.
  [[nodiscard]] Vector leverages() const;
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
};

}  // namespace robreg
