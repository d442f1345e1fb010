/// Python functions behind the core's interfaces. They run on the calling thread.
#pragma once

#include "conversions.hpp"
#include "robreg/estimator.hpp"

namespace robreg::bindings {

/// For a function of a resample's row numbers.
std::unique_ptr<Prepared> prepare_row_function(py::function function, size_t rows, size_t width);

/// For a function `(X, y) -> coefficients`.
std::shared_ptr<const Estimator> function_estimator(py::function function);

}  // namespace robreg::bindings
