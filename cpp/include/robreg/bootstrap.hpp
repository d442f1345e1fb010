/// A regression, and percentile bootstrap inference for one or for the difference between two. As
/// in Python, outcomes that differ only by rounding are first made equal.
#pragma once

#include <cstddef>
#include <vector>

#include "robreg/estimator.hpp"
#include "robreg/resample.hpp"

namespace robreg {

struct BootstrapOptions : ResampleOptions {
  double confidence_level = 0.95;
  Alternative alternative = Alternative::two_sided;
};

/// An estimate and a test for each coefficient, any intercept first.
struct Inference {
  std::vector<double> estimate;
  std::vector<PercentileTest> tests;
  /// Row-major, resamples by coefficients; NaN where a resample was degenerate.
  std::vector<double> replicates;
  std::size_t n_failed = 0;
};

/// A large fit uses up to `workers` threads, or with 0 all cores. Their number changes no bit.
FitResult fit_regression(const Estimator& estimator, Data data, std::size_t workers = 0);

/// Both draw whole clusters if the data have them.
/// They throw `InputError` for bad input, and if over half of the resamples are degenerate.
Inference bootstrap(const Estimator& estimator, const Data& data,
                    const BootstrapOptions& options = {});

/// First minus second. With `options.paired`, row i of both groups is the same subject.
Inference compare_slopes(const Estimator& estimator, const Data& first, const Data& second,
                         const BootstrapOptions& options = {});

}  // namespace robreg
