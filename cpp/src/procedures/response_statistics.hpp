/// Statistics of a new response on fixed rows, for the response samplers.
#pragma once

#include "numeric/basics.hpp"
#include "robreg/estimator.hpp"
#include "robreg/sampler.hpp"

namespace robreg {

/// The estimator's coefficients.
std::unique_ptr<Prepared> prepare_refit(std::shared_ptr<const Estimator> estimator,
                                        const Data& data);

/// The sum of a row-major table's rows, each times its response.
std::unique_ptr<Prepared> prepare_column_sums(Values table, size_t width);

/// The root mean square of the cumulated residuals, over the root of n (Stute, Gonzalez Manteiga
/// and Presedo Quindimil 1998), with the `wild_sampler` that gives its law under linearity.
std::pair<std::unique_ptr<Prepared>, std::unique_ptr<Sampler>> prepare_linearity(
    std::shared_ptr<const Estimator> estimator, const Data& data);

}  // namespace robreg
