#include "resampling/failures.hpp"

#include "robreg/error.hpp"

namespace robreg {

size_t discard_failures(std::span<const std::span<double>> replicates, size_t n_resamples) {
  std::vector<bool> failed(n_resamples);
  for (const std::span<double> group : replicates) {
    const size_t width = group.size() / n_resamples;
    for (size_t b = 0; b < n_resamples; ++b) {
      if (std::isnan(group[b * width])) failed[b] = true;
    }
  }
  size_t count = 0;
  for (size_t b = 0; b < n_resamples; ++b) {
    if (!failed[b]) continue;
    ++count;
    for (const std::span<double> group : replicates) {
      const size_t width = group.size() / n_resamples;
      std::fill_n(&group[b * width], width, not_a_number);
    }
  }
  if (count > 0 && (2 * count > n_resamples || n_resamples - count < 2)) {
    throw InputError(std::to_string(count) + " of " + std::to_string(n_resamples) +
                     " resamples could not be computed, as happens with too few rows or distinct "
                     "values, a factor level of few rows or clusters, or a fit that does not "
                     "converge; that is too many to trust the rest");
  }
  return count;
}

}  // namespace robreg
