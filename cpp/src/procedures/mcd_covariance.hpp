#pragma once

#include "numeric/basics.hpp"
#include "numeric/checks.hpp"

namespace robreg {

/// In the units of the table. Both scatters estimate the covariance of a normal law.
struct McdCovariance {
  struct Estimate {
    Vector location;
    Vector scatter;
    /// Squared.
    Vector distances;
  };

  Estimate raw;
  Estimate reweighted;
  std::vector<std::uint8_t> outliers;
  /// The logarithm of the determinant of the best rows' covariance.
  double objective = 0;
};

/// The minimum covariance determinant of `kept` rows of a row-major table, at least half of them.
McdCovariance mcd_covariance(Values table, size_t width, size_t kept, ColumnNames names);

}  // namespace robreg
