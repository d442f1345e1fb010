#pragma once

#include "numeric/basics.hpp"
#include "robreg/statistic.hpp"

namespace robreg {

/// A named correlation, which is NaN where a variable has no spread.
std::unique_ptr<Prepared> prepare_correlation(std::string_view method, Values a, Values b);

/// One variable's ranks, or its Winsorized or bent values. Without spread they are all the same.
Vector correlation_scores(std::string_view method, Values values);

/// Concordant less discordant pairs, in O(n log n).
double kendall_score(Values a, Values b);

}  // namespace robreg
