/// Regression at several quantiles at once. Coefficients go by quantile, then by column.
#pragma once

#include "numeric/basics.hpp"
#include "robreg/estimator.hpp"

namespace robreg {

struct QuantileFits {
  Vector coef;
  Vector objective;
  bool converged = true;
};

QuantileFits fit_quantiles(const Data& data, Values quantiles);

/// The statistic whose values are the coefficients of all the quantiles.
std::unique_ptr<Prepared> prepare_quantiles(const Data& data, Values quantiles);

}  // namespace robreg
