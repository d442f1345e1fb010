#pragma once

#include "numeric/selection.hpp"
#include "numeric/simd.hpp"

namespace robreg {

/// Shrinks a sample of distances to one with the same quartiles and neighbours of them. The values
/// go into even bins, and each run of bins that holds no quartile becomes one value.
class QuartileSample {
 public:
  /// It is quickest if the upper quartile lies a little below `top`.
  Weighted operator()(const Weighted& sample, double top) {
    if (sample.size <= least_rows) return sample;
    const size_t count = std::min(sample.size / 2, most_bins);
    const double per_width = static_cast<double>(count) / top;
    auto* bins = ensure_size(bins_, sample.size);
    vectorised([=, last = static_cast<double>(count - 1)] {
      for (size_t i = 0; i < sample.size; ++i)
        bins[i] = static_cast<std::int32_t>(std::min(last, sample.values[i] * per_width));
    });
    double* sums = filled(sums_, count);
    for (size_t i = 0; i < sample.size; ++i) sums[bins[i]] += sample.weights[i];

    double* values = ensure_size(values_, sample.size + 1);
    double* weights = ensure_size(weights_, sample.size + 1);
    std::uint8_t* is_kept = filled(is_kept_, count);
    size_t size = 0;
    size_t bin = 0;
    double passed = 0;
    const auto merge_up_to = [&](double rank) {
      const double before = passed;
      while (bin < count && passed + sums[bin] < rank) passed += sums[bin++];
      values[size] = (static_cast<double>(bin) - 0.5) / per_width;
      weights[size] = passed - before;
      size += static_cast<size_t>(passed > before);
    };
    for (const double share : {0.25, 0.5, 0.75}) {
      merge_up_to(share * sample.total - 1);
      while (bin < count && passed < share * sample.total + 2) {
        is_kept[bin] = 1;
        passed += sums[bin++];
      }
    }
    merge_up_to(infinity);
    for (size_t i = 0; i < sample.size; ++i) {
      values[size] = sample.values[i];
      weights[size] = sample.weights[i];
      size += is_kept[bins[i]];
    }
    return {values, weights, size, sample.total};
  }

 private:
  static constexpr size_t least_rows = 32;
  static constexpr size_t most_bins = 1024;

  std::vector<std::int32_t> bins_;
  Vector sums_;
  std::vector<std::uint8_t> is_kept_;
  Vector values_;
  Vector weights_;
};

}  // namespace robreg
