#pragma once

#include "numeric/selection.hpp"
#include "numeric/sorting.hpp"

namespace robreg {

/// The scratch memory of the sample statistics, one for each thread.
class Workspace {
 public:
  Selector select;
  Sorter sorter;
  Vector scratch;

  /// The distances from a centre, valid until `scratch` is next used.
  Weighted distances(const Weighted& sample, double centre) {
    double* out = ensure_size(scratch, sample.size);
    for (size_t i = 0; i < sample.size; ++i) out[i] = std::abs(sample.values[i] - centre);
    return sample.with(out);
  }

  /// The sample in ascending order, valid until the next call.
  Weighted sorted(const Weighted& sample) {
    if (sample.sorted) return sample;
    sorter.sort({sample.values, sample.size}, order_);
    double* values = ensure_size(sorted_, 2 * sample.size);
    double* weights = values + sample.size;
    for (size_t i = 0; i < sample.size; ++i) {
      values[i] = sample.values[order_[i]];
      weights[i] = sample.weights[order_[i]];
    }
    return {values, weights, sample.size, sample.total, true, sample.fractional};
  }

 private:
  std::vector<Index> order_;
  Vector sorted_;
};

}  // namespace robreg
