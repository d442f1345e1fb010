#pragma once

#include "numeric/linear_algebra.hpp"
#include "numeric/simd.hpp"

namespace robreg {

/// Solves, in each lane, the system whose lower triangle is followed by its right side as row k.
/// An unknown that the others make redundant gets 0.
ROBREG_INLINE void solve_lanes(double* gram, size_t k, size_t q) {
  const auto at = [=](size_t a, size_t b) { return lanes_at(gram, a * k + b, q); };
  // L D L', with L D in the lower triangle, L' in the upper and 1 / D on the diagonal.
  for (size_t a = 0; a <= k; ++a) {
    for (size_t b = 0; b <= a && b < k; ++b) {
      Pack entry = at(a, b);
      for (size_t c = 0; c < b; ++c) entry = entry - at(a, c) * at(c, b);
      if (b == a) entry = if_less(least_pivot_share * at(a, a), entry, 1.0 / entry);
      set_lanes(gram, a * k + b, q, entry);
      if (b < a && a < k) set_lanes(gram, b * k + a, q, entry * at(b, b));
    }
  }
  for (size_t a = k; a-- > 0;) {
    Pack value = at(k, a) * at(a, a);
    for (size_t b = a + 1; b < k; ++b) value = value - at(a, b) * at(k, b);
    set_lanes(gram, k * k + a, q, value);
  }
}

}  // namespace robreg
