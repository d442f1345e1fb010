#include "numeric/sorting.hpp"

#include "numeric/simd.hpp"

namespace robreg {
namespace {

constexpr size_t counting_size = 64;
constexpr size_t wide_digit_size = 2048;

/// An unsigned integer that never decreases as the value grows.
std::uint64_t coarse_key(double value) {
  constexpr double largest = std::numeric_limits<float>::max();
  const float coarse = static_cast<float>(std::max(-largest, std::min(value, largest))) + 0.0F;
  const auto bits = std::bit_cast<std::uint32_t>(coarse);
  // Flips all bits of a negative number, and only the sign of a positive one.
  return bits ^ ((0U - (bits >> 31U)) | 0x80000000U);
}

template <unsigned digit_bits, unsigned digits>
std::uint64_t* radix_sort(std::uint64_t* from, std::uint64_t* to, size_t size) {
  constexpr size_t buckets = size_t{1} << digit_bits;
  const auto digit = [](std::uint64_t word, unsigned place) {
    return (word >> (32U + place * digit_bits)) & (buckets - 1);
  };
  std::array<std::array<Index, buckets>, digits> starts{};
  for (size_t i = 0; i < size; ++i) {
    for (unsigned place = 0; place < digits; ++place) ++starts[place][digit(from[i], place)];
  }
  for (unsigned place = 0; place < digits; ++place) {
    Index next = 0;
    // Turns the counts into their running sums.
    for (Index& start : starts[place]) next += std::exchange(start, next);
    for (size_t i = 0; i < size; ++i) to[starts[place][digit(from[i], place)]++] = from[i];
    std::swap(from, to);
  }
  return from;
}

/// The same for helpers. Each stretch of the words counts its own digits, anew in every pass.
std::uint64_t* shared_radix_sort(std::uint64_t* from, std::uint64_t* to, size_t size) {
  constexpr unsigned digit_bits = 11;
  constexpr size_t buckets = size_t{1} << digit_bits;
  constexpr size_t stretches = 8;
  std::vector<std::array<Index, buckets>> starts(stretches);
  for (unsigned shift = 32; shift < 64; shift += digit_bits) {
    const auto digit = [=](std::uint64_t word) { return (word >> shift) & (buckets - 1); };
    const auto words = [=](size_t s) {
      return std::span(from + s * size / stretches, from + (s + 1) * size / stretches);
    };
    share(stretches, [&](size_t s) {
      starts[s].fill(0);
      for (const std::uint64_t word : words(s)) ++starts[s][digit(word)];
    });
    Index next = 0;
    for (size_t bucket = 0; bucket < buckets; ++bucket) {
      for (auto& own : starts) next += std::exchange(own[bucket], next);
    }
    share(stretches, [=, &starts](size_t s) {
      for (const std::uint64_t word : words(s)) to[starts[s][digit(word)]++] = word;
    });
    std::swap(from, to);
  }
  return from;
}

/// Finds each word's place by counting the smaller ones, which takes no branches.
std::uint64_t* sort_by_counting(const std::uint64_t* from, std::uint64_t* to, size_t size) {
  std::array<double, counting_size> keys{};
  std::array<double, counting_size> places;
  for (size_t i = 0; i < size; ++i) {
    keys[i] = static_cast<double>(static_cast<std::int64_t>((from[i] >> 32U) * counting_size + i));
  }
  vectorised([&] {
    for (size_t first = 0; first < size; first += lane_count) {
      LanePacks smaller;
      for (size_t j = 0; j < size; ++j) {
        for (size_t q = 0; q < lane_packs; ++q)
          smaller[q] += if_less(keys[j], lanes_at(&keys[first], 0, q), 1.0);
      }
      for (size_t q = 0; q < lane_packs; ++q) set_lanes(&places[first], 0, q, smaller[q]);
    }
  });
  for (size_t i = 0; i < size; ++i) to[static_cast<Index>(places[i])] = from[i];
  return to;
}

}  // namespace

const std::uint64_t* Sorter::sort_coarsely(Values keys) {
  const size_t size = keys.size();
  std::uint64_t* packed = ensure_size(packed_, size);
  if (size == 0) return packed;
  // Single precision is spent best around a typical key.
  double centre = std::clamp(keys[size / 2], std::min(keys[size / 4], keys[size * 3 / 4]),
                             std::max(keys[size / 4], keys[size * 3 / 4]));
  if (!std::isfinite(centre)) centre = 0;
  for_blocks(size, [=](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) packed[i] = coarse_key(keys[i] - centre) << 32U | i;
  });
  if (size > most_unshared_rows && has_helpers())
    return shared_radix_sort(packed, ensure_size(spare_, size), size);
  if (size >= wide_digit_size) return radix_sort<11, 3>(packed, ensure_size(spare_, size), size);
  if (size > counting_size) return radix_sort<8, 4>(packed, ensure_size(spare_, size), size);
  return sort_by_counting(packed, ensure_size(spare_, size), size);
}

Order ascending(Values keys) {
  Order order;
  Sorter().sort(keys, order);
  return order;
}

size_t dense_ranks(Values keys, std::span<const Index> order, std::vector<Index>& ranks) {
  filled(ranks, order.size());
  Index rank = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    rank += static_cast<Index>(i > 0 && keys[order[i]] != keys[order[i - 1]]);
    ranks[order[i]] = rank;
  }
  return size_t{rank} + 1;
}

}  // namespace robreg
