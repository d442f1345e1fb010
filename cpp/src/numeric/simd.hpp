/// A kernel is written once, on packs of four doubles, and compiled both for AVX2 and for the
/// baseline. Both do the same operations in the same order, so they give the same bits.
#pragma once

#include "numeric/basics.hpp"

#ifdef __GNUC__
#define ROBREG_INLINE [[gnu::always_inline]] inline
#else
#define ROBREG_INLINE inline
#endif

namespace robreg {

// NOLINTBEGIN(bugprone-macro-parentheses): these macros take types.
// Other compilers get plain loops over the lanes.
#if defined(__GNUC__) && !defined(ROBREG_PLAIN_LANES)
// A typedef, because Clang does not lower the alignment of an alias.
#define ROBREG_LANE_TYPE(Element, count) \
  typedef Element Lanes __attribute__((vector_size(32), aligned(alignof(Element)), may_alias))
#define ROBREG_LANE(pack) (pack).lanes
#define ROBREG_IN_MEMORY(Type, pointer) (*reinterpret_cast<Type*>(pointer))
#define ROBREG_EACH_LANE
#else
#define ROBREG_LANE_TYPE(Element, count) using Lanes = std::array<Element, count>
#define ROBREG_LANE(pack) (pack).lanes[l]
#define ROBREG_IN_MEMORY(Type, pointer) (pointer)[l]
#define ROBREG_EACH_LANE for (size_t l = 0; l < std::tuple_size_v<Lanes>; ++l)
#endif

#define ROBREG_LANEWISE(Type, expression)              \
  Type result;                                         \
  ROBREG_EACH_LANE ROBREG_LANE(result) = (expression); \
  return result

/// What packs of any element share.
#define ROBREG_PACK_BASICS(Type, Element, count)                       \
  static constexpr size_t size = count;                                \
  ROBREG_LANE_TYPE(Element, count);                                    \
  Lanes lanes{};                                                       \
  ROBREG_INLINE Type() {}                                              \
  ROBREG_INLINE Type(Element value) {                                  \
    std::array<Element, count> copies;                                 \
    copies.fill(value);                                                \
    *this = load(copies.data());                                       \
  }                                                                    \
  ROBREG_INLINE static Type load(const Element* from) {                \
    ROBREG_LANEWISE(Type, ROBREG_IN_MEMORY(const Lanes, from));        \
  }                                                                    \
  ROBREG_INLINE void store(Element* to) const {                        \
    ROBREG_EACH_LANE ROBREG_IN_MEMORY(Lanes, to) = ROBREG_LANE(*this); \
  }                                                                    \
  ROBREG_INLINE friend Type operator+(const Type& a, const Type& b) {  \
    ROBREG_LANEWISE(Type, ROBREG_LANE(a) + ROBREG_LANE(b));            \
  }

struct Pack {
  ROBREG_PACK_BASICS(Pack, double, 4)

  /// The pack at `i` of an array that is not padded, filled up with `beyond`.
  ROBREG_INLINE static Pack load(const double* array, size_t i, size_t length, double beyond) {
    if (i + size <= length) return load(array + i);
    Pack pack;
    pack.lanes = Lanes{array[i], i + 1 < length ? array[i + 1] : beyond,
                       i + 2 < length ? array[i + 2] : beyond, beyond};
    return pack;
  }

  [[nodiscard]] ROBREG_INLINE double sum() const {
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
  }
  [[nodiscard]] ROBREG_INLINE double least() const {
    const double even = lanes[0] < lanes[2] ? lanes[0] : lanes[2];
    const double odd = lanes[1] < lanes[3] ? lanes[1] : lanes[3];
    return even < odd ? even : odd;
  }

  ROBREG_INLINE friend Pack operator-(const Pack& a, const Pack& b) {
    ROBREG_LANEWISE(Pack, ROBREG_LANE(a) - ROBREG_LANE(b));
  }
  ROBREG_INLINE friend Pack operator*(const Pack& a, const Pack& b) {
    ROBREG_LANEWISE(Pack, ROBREG_LANE(a) * ROBREG_LANE(b));
  }
  ROBREG_INLINE friend Pack operator/(const Pack& a, const Pack& b) {
    ROBREG_LANEWISE(Pack, ROBREG_LANE(a) / ROBREG_LANE(b));
  }
  ROBREG_INLINE friend Pack operator-(const Pack& a) { ROBREG_LANEWISE(Pack, -ROBREG_LANE(a)); }

  /// a < b ? yes : no
  ROBREG_INLINE friend Pack if_less(const Pack& a, const Pack& b, const Pack& yes, const Pack& no) {
    ROBREG_LANEWISE(Pack, ROBREG_LANE(a) < ROBREG_LANE(b) ? ROBREG_LANE(yes) : ROBREG_LANE(no));
  }
  /// a <= b ? yes : no
  ROBREG_INLINE friend Pack if_at_most(const Pack& a, const Pack& b, const Pack& yes,
                                       const Pack& no) {
    ROBREG_LANEWISE(Pack, ROBREG_LANE(a) <= ROBREG_LANE(b) ? ROBREG_LANE(yes) : ROBREG_LANE(no));
  }
};

/// Sixteen short integers, which a processor compares as fast as four doubles.
struct Keys {
  ROBREG_PACK_BASICS(Keys, std::int16_t, 16)

  /// a < b ? yes : 0
  ROBREG_INLINE friend Keys if_less(const Keys& a, const Keys& b, const Keys& yes) {
    ROBREG_LANEWISE(Keys, ROBREG_LANE(a) < ROBREG_LANE(b) ? ROBREG_LANE(yes) : ROBREG_LANE(result));
  }
};

// NOLINTEND(bugprone-macro-parentheses)
#undef ROBREG_PACK_BASICS
#undef ROBREG_LANEWISE
#undef ROBREG_EACH_LANE
#undef ROBREG_IN_MEMORY
#undef ROBREG_LANE
#undef ROBREG_LANE_TYPE

ROBREG_INLINE void operator+=(Pack& a, const Pack& b) { a = a + b; }
ROBREG_INLINE Pack if_less(const Pack& a, const Pack& b, const Pack& yes) {
  return if_less(a, b, yes, Pack());
}
ROBREG_INLINE Pack if_at_most(const Pack& a, const Pack& b, const Pack& yes) {
  return if_at_most(a, b, yes, Pack());
}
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
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(const Kernel& kernel) {
  // A copy made here lives in registers. One made by the caller would stall on its own stores.
  Kernel own = kernel;
  return own();
}
#endif

/// Runs a lambda, compiled for the best instructions that this processor has.
template <class Kernel>
auto vectorised(Kernel kernel) {
  // The two instruction sets would return a pack in different registers.
  static_assert(!std::is_same_v<decltype(kernel()), Pack> &&
                !std::is_same_v<decltype(kernel()), Keys>);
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
