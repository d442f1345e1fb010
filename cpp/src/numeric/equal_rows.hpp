#pragma once

#include "numeric/columns.hpp"

namespace robreg {

/// For each row, the first that has the same values in all columns from `first_column` on.
std::vector<Index> first_occurrences(const Columns& table, size_t first_column);

}  // namespace robreg
