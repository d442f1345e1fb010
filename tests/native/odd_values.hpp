/// The core's own tests are built with the sanitizers, so they favour odd input.
#pragma once

#include <array>

#include "numeric/basics.hpp"
#include "robreg/random.hpp"

namespace robreg {

inline bool close(double a, double b) {
  return a == b || std::abs(a - b) <= 1e-8 * (1 + std::abs(a)) || (std::isnan(a) && std::isnan(b));
}

inline constexpr Index value_kinds = 9;

/// Plain values for kind 0, and then ever odder ones.
inline Vector values_of_kind(size_t size, Index kind, RandomStream& random) {
  Vector values(size);
  for (size_t i = 0; i < size; ++i) {
    const double u = random.uniform();
    const double plain = std::log(u / (1 - u));
    const std::array<double, value_kinds> kinds{
        plain,       std::round(plain), u < 0.1 ? 1.0 : 0.0,    static_cast<double>(i),
        1e9 + plain, 1e-200 * plain,    i == 1 ? 1e200 : plain, std::pow(10.0, 300 * u - 150),
        7.0};
    values[i] = kinds[kind];
  }
  return values;
}

}  // namespace robreg
