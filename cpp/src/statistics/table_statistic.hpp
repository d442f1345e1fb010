#pragma once

#include "numeric/columns.hpp"
#include "robreg/statistic.hpp"
#include "statistics/workspace.hpp"

namespace robreg {

/// Computes from the rows of one resample, which it may overwrite. Each thread has its own copy.
using TableFunction = std::function<void(Columns& rows, std::span<double> out, Workspace& work)>;

/// A statistic of one or two variables. Its rows are sorted once by the first, then the second.
std::unique_ptr<Prepared> prepare_on_sorted(std::initializer_list<Values> variables, size_t width,
                                            TableFunction function);

/// The first column of the rows that a `TableFunction` gets.
inline Weighted first_variable(const Columns& rows) {
  return {rows.column(0), rows.weights(), rows.rows(), rows.total, true};
}

}  // namespace robreg
