/// Bootstraps that keep the predictors and change the response, which row counts cannot express.
#pragma once

#include <memory>

#include "numeric/basics.hpp"
#include "robreg/estimator.hpp"

namespace robreg {

/// The coefficients for `fitted.y` plus residuals drawn with replacement.
std::unique_ptr<Prepared> prepare_residual_bootstrap(std::shared_ptr<const Estimator> estimator,
                                                     const Data& fitted, Values residuals);

/// The column sums of a row-major table whose rows get random signs.
std::unique_ptr<Prepared> prepare_sign_sums(Values table, size_t width);

/// The root mean square of the cumulated residuals, over the root of n (Stute, Gonzalez Manteiga
/// and Presedo Quindimil 1998): for the data in `evaluate`, and for a wild bootstrap in the loop.
/// A resample multiplies each row's residual by its `widening` too.
std::unique_ptr<Prepared> prepare_linearity(std::shared_ptr<const Estimator> estimator,
                                            const Data& data, Values widening);

}  // namespace robreg
