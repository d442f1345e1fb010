#pragma once

#include <cstdint>

namespace robreg {

/// A random stream (SplitMix64) that gives the same bits on every platform.
class RandomStream {
 public:
  explicit RandomStream(std::uint64_t seed = 0, std::uint64_t replicate = 0,
                        std::uint64_t group = 0)
      : state_(mix(mix(mix(seed + increment) + group) + replicate)) {}

  std::uint64_t bits() { return mix(state_ += increment); }

  /// Uniform on (0, 1).
  double uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; }

  /// Uniform on 0 .. bound - 1, with a relative bias below bound / 2^64.
  std::uint32_t below(std::uint32_t bound) {
    const std::uint64_t word = bits();
    const std::uint64_t carry = ((word & 0xffffffffU) * bound) >> 32U;
    return static_cast<std::uint32_t>(((word >> 32U) * bound + carry) >> 32U);
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15U;

  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace robreg
