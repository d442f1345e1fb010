#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace robreg {

using Index = std::uint32_t;
using Values = std::span<const double>;
using Vector = std::vector<double>;
using std::size_t;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double epsilon = std::numeric_limits<double>::epsilon();

constexpr double square(double value) { return value * value; }

/// Halves first, so that the sum cannot overflow.
constexpr double midpoint(double a, double b) { return a == b ? a : a / 2 + b / 2; }

/// The floor of a product such as 0.29 * 100, which rounding leaves just below a whole number.
inline double guarded_floor(double value) { return std::floor(value + 1e-9); }

/// The power of two at or below a positive size, or 1. Dividing by it loses no digits.
inline double binary_unit(double size) {
  if (!(size > 0) || !std::isfinite(size)) return 1;
  const int exponent = std::ilogb(size);
  return std::ldexp(1.0, exponent < -1000 ? -1000 : exponent);
}

/// Scratch memory never shrinks, so a fitter allocates only in its first few resamples.
template <class T>
T* room(std::vector<T>& buffer, size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

}  // namespace robreg
