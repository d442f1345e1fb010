/// The statistics of one sample, by name.
#pragma once

#include "robreg/statistic.hpp"
#include "statistics/workspace.hpp"

namespace robreg {

struct Summary {
  size_t width;
  /// It may keep state between calls, so each thread needs its own copy.
  std::function<void(const Weighted& sample, std::span<double> out, Workspace& work)> compute;
};

Summary make_summary(std::string_view name, Values parameters);

Vector summarize(std::string_view name, Values values, Values parameters);
std::unique_ptr<Prepared> prepare_summary(std::string_view name, Values values, Values parameters);

/// Harrell-Davis quantiles, each with an extreme of `values` moved out by its extension: the lowest
/// value if that is negative, and otherwise the highest.
std::unique_ptr<Prepared> prepare_extended_quantiles(Values values, Values quantiles,
                                                     Values extensions);

/// The difference of trimmed means, and the standard deviation of the Winsorized differences.
std::unique_ptr<Prepared> prepare_paired_trimmed(Values a, Values b, double trim);

}  // namespace robreg
