/// The steps that the native procedures share. Python takes them through the same functions.
#pragma once

#include "numeric/basics.hpp"
#include "robreg/bootstrap.hpp"

namespace robreg {

/// Checks the groups, and restores their outcomes' ties. They then point into what is returned.
[[nodiscard]] std::vector<Vector> restore_ties(std::span<Data> groups);

/// A large fit uses up to `workers` threads, or with 0 all cores.
FitResult fit_on_threads(const Estimator& estimator, const Data& data, size_t workers);

/// Checks that the groups and the options allow inference, and returns alpha.
double checked_alpha(std::span<const Data> groups, const BootstrapOptions& options);

/// The first, less the second if there is one.
Vector difference(std::vector<Vector> groups);

struct Resampled {
  std::unique_ptr<Sampler> sampler;
  /// Each group's, with NaN where a resample failed in any.
  std::vector<Vector> replicates;
  size_t n_failed = 0;
};

Resampled resample_groups(std::span<const Data> groups,
                          std::span<const std::unique_ptr<Prepared>> prepared,
                          const BootstrapOptions& options);

/// The percentile bootstrap of one group, or of the difference between two.
Inference percentile_inference(const Estimator& estimator, std::span<const Data> groups,
                               const BootstrapOptions& options);

/// For each coefficient of these groups, the size up to which it is rounding error, which would
/// let the ties of its replicates depend on the data's units.
Vector coefficient_noise(std::span<const Data> groups);

}  // namespace robreg
