/// Weighted moments that rescale before they square, so that none overflows or underflows.
#pragma once

#include "numeric/selection.hpp"

namespace robreg {

double weighted_mean(const Weighted& sample);
/// The root of the weighted sum of squared distances from a centre.
double weighted_length(const Weighted& sample, double centre = 0);

/// With divisor n - 1; exactly 0 for a constant sample.
inline double standard_deviation(const Weighted& sample) {
  return weighted_length(sample, weighted_mean(sample)) / std::sqrt(sample.total - 1);
}

/// Pearson's correlation of a sample with other values of the same weights; NaN if one is constant.
double weighted_correlation(const Weighted& sample, const double* others);

}  // namespace robreg
