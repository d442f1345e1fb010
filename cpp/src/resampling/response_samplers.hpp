/// Samplers that keep the rows and draw a new response, which counts cannot express.
#pragma once

#include "numeric/basics.hpp"
#include "robreg/sampler.hpp"

namespace robreg {

/// The fitted values plus residuals drawn with replacement.
std::unique_ptr<Sampler> residual_sampler(Values fitted, Values residuals);

/// A random sign for each row.
std::unique_ptr<Sampler> sign_sampler(size_t rows);

/// `y` with each residual multiplied by a uniform number of mean 0 and variance 1.
std::unique_ptr<Sampler> wild_sampler(Values y, Values residuals);

}  // namespace robreg
