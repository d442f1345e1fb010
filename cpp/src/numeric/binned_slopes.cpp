#include "numeric/binned_slopes.hpp"

#include <cstring>

#include "numeric/simd.hpp"

namespace robreg {
namespace {

// The bins span about the middle two thirds of the slopes, as judged by so many of them.
constexpr size_t probes = 16;
constexpr double outer_rank = 3;

}  // namespace

void BinnedSlopes::assign(const double* x, const double* y, Segments segments, size_t pairs) {
  size_ = pairs;
  if (ones_.size() < pairs + probes) ones_.resize(pairs + probes, 1);
  list(x, y, segments);
  put_in_bins();
  open_bin_ = bin_count;
}

void BinnedSlopes::list(const double* x, const double* y, Segments segments) {
  vectorised([=, start = ensure_size(slopes_, size_ + Pack::size)] {
    double* out = start;
    for (size_t s = 1; s < segments.size(); ++s) {
      const size_t end = segments[s];
      for (size_t i = segments[s - 1]; i < end; ++i) {
        // What a last pack writes too far, the next row overwrites.
        for (size_t j = i + 1; j < end; j += Pack::size)
          ((Pack::load(y + j) - y[i]) / (Pack::load(x + j) - x[i])).store(out + (j - i - 1));
        out += end - i - 1;
      }
    }
  });
}

void BinnedSlopes::put_in_bins() {
  std::array<double, probes> few;
  for (size_t i = 0; i < probes; ++i) few[i] = slopes_[(2 * i + 1) * size_ / (2 * probes)];
  const double low = selector_.at(unweighted(few, ones_), outer_rank).value;
  const double high = selector_.at(unweighted(few, ones_), probes + 1 - outer_rank).value;
  // If the two are equal, that slope gets the middle bin for itself.
  const double scale = std::min(bin_count / (high - low), std::numeric_limits<double>::max());
  std::uint8_t* bins = ensure_size(bins_, size_);
  vectorised([=, centre = midpoint(low, high), size = size_, slopes = slopes_.data()] {
    for (size_t i = 0; i < size; ++i) {
      const double place = (slopes[i] - centre) * scale + bin_count / 2.0;
      bins[i] = static_cast<std::uint8_t>(std::min(bin_count - 1.0, std::max(0.0, place)));
    }
  });
  // Neighbours often share a bin, and with one table each count would wait for the last.
  std::array<std::array<Index, bin_count>, 4> counts{};
  size_t i = 0;
  for (; i + counts.size() <= size_; i += counts.size()) {
    for (size_t table = 0; table < counts.size(); ++table) ++counts[table][bins[i + table]];
  }
  for (; i < size_; ++i) ++counts[0][bins[i]];
  for (size_t bin = 0; bin < bin_count; ++bin)
    through_[bin] = counts[0][bin] + counts[1][bin] + counts[2][bin] + counts[3][bin];
  std::partial_sum(through_.begin(), through_.end(), through_.begin());
}

double BinnedSlopes::at(double rank) {
  // A binary search without branches.
  size_t bin = 0;
  for (size_t step = bin_count / 2; step > 0; step /= 2)
    bin += step * static_cast<size_t>(through_[bin + step - 1] < static_cast<Index>(rank));
  const Index below = bin > 0 ? through_[bin - 1] : 0;
  const size_t count = through_[bin] - below;
  double* members = ensure_size(members_, count);
  if (std::exchange(open_bin_, bin) != bin) {
    const std::uint8_t* bins = bins_.data();
    for (size_t m = 0, i = 0; m < count; ++m, ++i) {
      const void* found = std::memchr(bins + i, static_cast<int>(bin), size_ - i);
      i = static_cast<size_t>(static_cast<const std::uint8_t*>(found) - bins);
      members[m] = slopes_[i];
    }
  }
  return selector_.at(unweighted({members, count}, ones_), rank - below).value;
}

}  // namespace robreg
