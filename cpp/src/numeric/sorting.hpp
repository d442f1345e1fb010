#pragma once

#include "numeric/basics.hpp"
#include "parallel/helpers.hpp"

namespace robreg {

/// Sorts indices by keys: a radix sort on single-precision keys, then comparisons within its ties.
class Sorter {
 public:
  /// `before` orders the indices of equal keys. Keys must not be NaN.
  template <class Before>
  void sort(Values keys, std::vector<Index>& order, Before before) {
    ensure_size(order, keys.size());
    order.resize(keys.size());
    sort_part(keys.data(), 0, static_cast<Index>(keys.size()), order.data(), before);
  }

  /// Sorts the indices from `start` to `end` into the same places of `order`.
  template <class Before>
  void sort_part(const double* keys, Index start, Index end, Index* order, Before before) {
    const size_t size = end - start;
    const std::uint64_t* packed = sort_coarsely({keys + start, size});
    order += start;
    const auto less = [&](Index a, Index b) {
      return keys[a] != keys[b] ? keys[a] < keys[b] : before(a, b);
    };
    const auto joins = [=](size_t i) {
      return i < size && (packed[i] ^ packed[i - 1]) >> 32U == 0;
    };
    for_blocks(size, [&](size_t from, size_t to) {
      for (size_t i = from; i < to; ++i) order[i] = start + static_cast<Index>(packed[i]);
    });
    // A block finishes the runs of equal coarse keys that start in it.
    for_blocks(size, [&](size_t first, size_t to) {
      while (first > 0 && first < to && joins(first)) ++first;
      while (first < to) {
        size_t last = first + 1;
        while (joins(last)) ++last;
        const std::span<Index> run(order + first, last - first);
        if (run.size() > 1 && !std::ranges::is_sorted(run, less)) std::ranges::sort(run, less);
        first = last;
      }
    });
  }

  void sort(Values keys, std::vector<Index>& order) { sort(keys, order, std::less<>()); }

 private:
  /// Words with a coarse key in the high half and an index in the low half, ascending.
  const std::uint64_t* sort_coarsely(Values keys);

  std::vector<std::uint64_t> packed_;
  std::vector<std::uint64_t> spare_;
};

/// For a single sort, with no scratch memory to keep.
Order ascending(Values keys);

/// Numbers the distinct keys 0, 1, .. in ascending `order`, and returns how many there are.
size_t dense_ranks(Values keys, std::span<const Index> order, std::vector<Index>& ranks);

}  // namespace robreg
