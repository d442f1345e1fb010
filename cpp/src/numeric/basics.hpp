/// What nearly every file needs. Those that include it do not repeat its standard headers.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace robreg {

using Index = std::uint32_t;
using Values = std::span<const double>;
using Vector = std::vector<double>;
/// Row numbers.
using Order = std::vector<Index>;
using Mask = std::vector<std::uint8_t>;
using std::size_t;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double epsilon = std::numeric_limits<double>::epsilon();

/// A value this close to a boundary, relatively, lies on it: a change of units adds such an error.
inline constexpr double boundary_slack = 1e-12;

inline Vector copy_of(Values values) { return {values.begin(), values.end()}; }

constexpr double square(double value) { return value * value; }

/// Halves first, so that the sum cannot overflow.
constexpr double midpoint(double a, double b) { return a == b ? a : a / 2 + b / 2; }

/// The floor of a product such as 0.29 * 100, which rounding leaves just below a whole number.
inline double guarded_floor(double value) {
  constexpr double product_error = 1e-9;
  return std::floor(value + product_error);
}

/// The power of two at or below a positive size, or 1. Dividing by it loses no digits.
inline double binary_unit(double size) {
  if (!(size > 0) || !std::isfinite(size)) return 1;
  constexpr int least_exponent = -1000;  // Its reciprocal is finite.
  return std::ldexp(1.0, std::max(std::ilogb(size), least_exponent));
}

/// Mixes a value into a hash code, whose high bits are the good ones. 0 and -0 are one value.
inline std::uint64_t hashed(double value, std::uint64_t code = 0) {
  const std::uint64_t mixed = code ^ std::bit_cast<std::uint64_t>(value + 0.0);
  return (mixed ^ (mixed >> 32U)) * 0x9e3779b97f4a7c15U;
}

/// Makes fresh memory quick to use: a first touch costs more than a pass over it.
void prepare_pages(void* memory, size_t bytes);

template <class T>
void reserve_size(std::vector<T>& buffer, size_t size) {
  constexpr size_t large = 65'536;
  if (buffer.capacity() >= size || size < large) return;
  buffer.reserve(std::max(size, buffer.size() + buffer.size() / 4));
  prepare_pages(buffer.data(), buffer.capacity() * sizeof(T));
}

/// Grows a buffer to at least `size`. Scratch memory never shrinks, so a fitter allocates only in
/// its first few resamples.
template <class T>
T* ensure_size(std::vector<T>& buffer, size_t size) {
  if (buffer.size() < size) {
    reserve_size(buffer, size);
    buffer.resize(size);
  }
  return buffer.data();
}

/// Makes a buffer hold exactly `size` copies of a value.
template <class T>
T* filled(std::vector<T>& buffer, size_t size, std::type_identity_t<T> value = {}) {
  reserve_size(buffer, size);
  buffer.assign(size, value);
  return buffer.data();
}

/// 0, 1, 2, ..
inline Order all_rows(size_t rows) {
  Order order;
  Index* first = filled(order, rows);
  std::iota(first, first + rows, Index{0});
  return order;
}

/// The rows for which `holds(row)`, in `buffer`. Every row is written, and the list grows only for
/// those: a branch would mispredict.
template <class Holds>
std::span<const Index> rows_where(size_t rows, Order& buffer, Holds holds) {
  Index* list = ensure_size(buffer, rows);
  size_t size = 0;
  for (Index i = 0; i < rows; ++i) {
    list[size] = i;
    size += static_cast<size_t>(holds(i));
  }
  return {list, size};
}

}  // namespace robreg
