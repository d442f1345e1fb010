/// The resampling loop and the percentile rule.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "robreg/error.hpp"
#include "robreg/sampler.hpp"
#include "robreg/statistic.hpp"

namespace robreg {

struct ResampleOptions {
  std::size_t n_resamples = 1999;
  /// One seed gives the same bits for any number of threads.
  std::uint64_t seed = 0;
  /// Whether row i of all groups is one subject. It chooses the sampler where none is given.
  bool paired = false;
  /// The most threads to use; 0 means all usable cores.
  std::size_t workers = 0;
  /// Gets the share done, on the calling thread, ten times a second. Throw from it to stop.
  std::function<void(double)> progress;
};

/// For each group, its replicates: row-major, `n_resamples` by the statistic's width, with NaN
/// rows for degenerate resamples. An exception from a fitter is rethrown on the calling thread.
std::vector<std::vector<double>> resample(std::span<const Prepared* const> groups,
                                          const Sampler& sampler, const ResampleOptions& options);

/// The same with the `sampler_for` the groups' frequencies and `options.paired`.
std::vector<std::vector<double>> resample(std::span<const Prepared* const> groups,
                                          const ResampleOptions& options);

/// The counts that `row_sampler` draws. Paired groups all use group 0's.
std::vector<Count> resample_counts(std::size_t rows, std::uint64_t seed, std::size_t replicate,
                                   std::size_t group);

std::size_t usable_cores();

enum class Alternative : std::uint8_t { two_sided, less, greater };

struct PercentileTest {
  double se = 0;
  double ci_low = 0;
  double ci_high = 0;
  double pvalue = 0;
};

/// The percentile interval and test for each of the `width` columns, leaving out NaN.
/// An interval excludes `null` exactly when p <= alpha, though with ties it may end on `null`.
/// With too few replicates for so small a p-value, it has no ends.
std::vector<PercentileTest> percentile_rule(std::span<const double> replicates, std::size_t width,
                                            double alpha,
                                            Alternative alternative = Alternative::two_sided,
                                            double null = 0);

}  // namespace robreg
