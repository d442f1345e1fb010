/// A kernel is written once, on packs of four doubles, and compiled both for AVX2 and for the
/// baseline. Both do the same operations in the same order, so they give the same bits.
#pragma once

#include <array>
#include <cstring>

#include "numeric/basics.hpp"

#ifdef __GNUC__
#define ROBREG_INLINE [[gnu::always_inline]] inline
#else
#define ROBREG_INLINE inline
#endif

// Before a plain loop over lanes: GCC would unroll it first, and then fail to vectorise it.
#if defined(__GNUC__) && !defined(__clang__)
#define ROBREG_LANES _Pragma("GCC unroll 1")
#else
#define ROBREG_LANES
#endif

namespace robreg {

struct Pack {
  static constexpr size_t size = 4;
#if defined(__GNUC__) && !defined(ROBREG_PLAIN_PACK)
  using Lanes = double __attribute__((vector_size(32), aligned(8)));
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ROBREG_LANEWISE(expression) \
  Pack result;                      \
  result.lanes = expression;        \
  return result
#define ROBREG_LANE(pack) (pack).lanes
#else
  using Lanes = std::array<double, size>;
#define ROBREG_LANEWISE(expression)                                     \
  Pack result;                                                          \
  for (size_t l = 0; l < Pack::size; ++l) result.lanes[l] = expression; \
  return result
#define ROBREG_LANE(pack) (pack).lanes[l]
#endif

  Lanes lanes;

  ROBREG_INLINE Pack() : lanes{} {}
  ROBREG_INLINE Pack(double value) : lanes{value, value, value, value} {}

  ROBREG_INLINE static Pack load(const double* from) {
    Pack pack;
    std::memcpy(&pack.lanes, from, sizeof(Lanes));
    return pack;
  }
  /// The pack at `i` of an array that is not padded, filled up with `beyond`.
  ROBREG_INLINE static Pack load(const double* array, size_t i, size_t length, double beyond) {
    if (i + size <= length) return load(array + i);
    Pack pack;
    pack.lanes = Lanes{array[i], i + 1 < length ? array[i + 1] : beyond,
                       i + 2 < length ? array[i + 2] : beyond, beyond};
    return pack;
  }
  ROBREG_INLINE void store(double* to) const { std::memcpy(to, &lanes, sizeof(Lanes)); }

  [[nodiscard]] ROBREG_INLINE double sum() const {
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
  }
  [[nodiscard]] ROBREG_INLINE double least() const {
    const double even = lanes[0] < lanes[2] ? lanes[0] : lanes[2];
    const double odd = lanes[1] < lanes[3] ? lanes[1] : lanes[3];
    return even < odd ? even : odd;
  }
};

ROBREG_INLINE Pack operator+(const Pack& a, const Pack& b) {
  ROBREG_LANEWISE(ROBREG_LANE(a) + ROBREG_LANE(b));
}
ROBREG_INLINE Pack operator-(const Pack& a, const Pack& b) {
  ROBREG_LANEWISE(ROBREG_LANE(a) - ROBREG_LANE(b));
}
ROBREG_INLINE Pack operator*(const Pack& a, const Pack& b) {
  ROBREG_LANEWISE(ROBREG_LANE(a) * ROBREG_LANE(b));
}
ROBREG_INLINE Pack operator/(const Pack& a, const Pack& b) {
  ROBREG_LANEWISE(ROBREG_LANE(a) / ROBREG_LANE(b));
}
ROBREG_INLINE Pack operator-(const Pack& a) { ROBREG_LANEWISE(-ROBREG_LANE(a)); }

/// a < b ? yes : no
ROBREG_INLINE Pack if_less(const Pack& a, const Pack& b, const Pack& yes, const Pack& no = {}) {
  ROBREG_LANEWISE(ROBREG_LANE(a) < ROBREG_LANE(b) ? ROBREG_LANE(yes) : ROBREG_LANE(no));
}
/// a <= b ? yes : no
ROBREG_INLINE Pack if_at_most(const Pack& a, const Pack& b, const Pack& yes, const Pack& no = {}) {
  ROBREG_LANEWISE(ROBREG_LANE(a) <= ROBREG_LANE(b) ? ROBREG_LANE(yes) : ROBREG_LANE(no));
}

#undef ROBREG_LANEWISE
#undef ROBREG_LANE

ROBREG_INLINE void operator+=(Pack& a, const Pack& b) { a = a + b; }
/// Both give b where a is NaN.
ROBREG_INLINE Pack min(const Pack& a, const Pack& b) { return if_less(a, b, a, b); }
ROBREG_INLINE Pack max(const Pack& a, const Pack& b) { return if_less(b, a, a, b); }
ROBREG_INLINE Pack abs(const Pack& a) { return max(-a, a); }

/// The length of an array that kernels may read in whole packs.
constexpr size_t padded(size_t size) { return (size + Pack::size - 1) / Pack::size * Pack::size; }

/// Sixteen independent problems side by side: resamples, or starts of a search.
inline constexpr size_t lane_count = 16;
inline constexpr size_t lane_packs = lane_count / Pack::size;
using LanePacks = std::array<Pack, lane_packs>;
using LaneValues = std::array<double, lane_count>;

/// For an array laid out by entry, then by lane.
ROBREG_INLINE Pack lanes_at(const double* array, size_t entry, size_t pack) {
  return Pack::load(array + entry * lane_count + pack * Pack::size);
}

ROBREG_INLINE void set_lanes(double* array, size_t entry, size_t pack, const Pack& value) {
  value.store(array + entry * lane_count + pack * Pack::size);
}

bool avx2_in_use();
/// For tests and benchmarks of the portable path. Returns whether AVX2 is now in use.
bool use_avx2(bool enabled);

#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)
#define ROBREG_HAS_AVX2

template <class Kernel>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(Kernel kernel) {
  return kernel();
}
#endif

/// Runs a lambda, compiled for the best instructions that this processor has.
template <class Kernel>
auto vectorised(Kernel kernel) {
#ifdef ROBREG_HAS_AVX2
  if (avx2_in_use()) return run_with_avx2(kernel);
#endif
  return kernel();
}

/// The sum of a * b over arrays padded with zeros.
inline double padded_dot(const double* a, const double* b, size_t size) {
  return vectorised([=] {
    Pack sum;
    for (size_t i = 0; i < size; i += Pack::size) sum += Pack::load(a + i) * Pack::load(b + i);
    return sum.sum();
  });
}

/// to += factor * from, over padded arrays.
inline void padded_add(double* to, double factor, const double* from, size_t size) {
  vectorised([=] {
    for (size_t i = 0; i < size; i += Pack::size) {
      (Pack::load(to + i) + factor * Pack::load(from + i)).store(to + i);
    }
  });
}

}  // namespace robreg
