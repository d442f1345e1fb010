#pragma once

#include "numeric/arrangement.hpp"
#include "numeric/selection.hpp"

namespace robreg {

/// Order statistics of the slopes of a short series, in any order. Every slope is listed and put in
/// a bin, so that a rank is then sought among a few.
class BinnedSlopes {
 public:
  /// Within a segment, x must rise. The arrays must be readable for a pack beyond their ends.
  void assign(const double* x, const double* y, Segments segments, size_t pairs);

  /// Ranks count from 1.
  double at(double rank);

 private:
  static constexpr size_t bin_count = 256;

  void list(const double* x, const double* y, Segments segments);
  void put_in_bins();

  size_t size_ = 0;
  Vector slopes_;
  std::vector<std::uint8_t> bins_;
  /// For each bin, the number of slopes in it and in those below.
  std::array<Index, bin_count> through_{};
  /// The slopes of the bin that was last asked for.
  size_t open_bin_ = 0;
  Vector members_;
  Vector ones_;
  Selector selector_;
};

}  // namespace robreg
