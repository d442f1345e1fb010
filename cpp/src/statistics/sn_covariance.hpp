/// The Sn-covariance of Lakshmi and Sajesh (2023), orthogonalised twice (Maronna and Zamar 2002).
#pragma once

#include "numeric/checks.hpp"
#include "numeric/columns.hpp"
#include "statistics/workspace.hpp"

namespace robreg {

struct SnCovariance {
  Vector location;
  Vector scatter;
  /// Squared.
  Vector distances;
  std::vector<std::uint8_t> kept;
};

/// The Sn of a column, or an error that names it if that is 0.
double positive_sn(const Weighted& column, const std::string& name, Workspace& work);

/// For columns that are already centred and scaled. It overwrites them.
SnCovariance standardised_sn_covariance(Columns& table, Workspace& work);

/// In the units of the table, which it overwrites.
SnCovariance sn_covariance(Columns& table, ColumnNames names, Workspace& work);

}  // namespace robreg
