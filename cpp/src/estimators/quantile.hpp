/// Regression at several quantiles at once. Coefficients go by quantile, then by column.
/// Ascending quantiles are the fastest.
#pragma once

#include "numeric/basics.hpp"
#include "robreg/estimator.hpp"

namespace robreg {

struct QuantileFits {
  Vector coef;
  Vector objective;
  bool converged = true;
};

/// `progress`, which may be empty, gets the share done.
QuantileFits fit_quantiles(const Data& data, Values quantiles, size_t threads,
                           const std::function<void(double)>& progress);

/// The statistic whose values are the coefficients of all the quantiles.
std::unique_ptr<Prepared> prepare_quantiles(const Data& data, Values quantiles);

}  // namespace robreg
