/// The default inference: tests that keep their level, by the method that suits the fit.
#pragma once

#include "robreg/bootstrap.hpp"

namespace robreg {

/// A test of each coefficient, as from Python's `fit(...).infer()`. A null `estimator` is chosen as
/// it is there. A test that would rest on a single row or cluster is NaN. `replicates` is empty
/// where the sample is so large that a sandwich does as well.
Inference infer(const Data& data, const BootstrapOptions& options = {},
                const Estimator* estimator = nullptr);

/// The same for first minus second, as from Python's `compare_slopes`.
Inference infer_difference(const Data& first, const Data& second,
                           const BootstrapOptions& options = {},
                           const Estimator* estimator = nullptr);

}  // namespace robreg
