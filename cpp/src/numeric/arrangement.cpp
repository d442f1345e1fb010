#include "numeric/arrangement.hpp"

#include "numeric/simd.hpp"
#include "parallel/helpers.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

struct Parts {
  double high;
  double low;
};

/// Halves whose products are exact (Dekker 1971).
ROBREG_INLINE Parts split(double value) {
  const double scaled = value * (0x1p27 + 1);
  const double high = scaled - (scaled - value);
  return {high, value - high};
}

/// The rounded sum and its error (Knuth's two-sum).
ROBREG_INLINE Parts exact_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

size_t gap(size_t a, size_t b) { return a < b ? b - a : a - b; }

}  // namespace

void Arrangement::sort(Cut cut, Order& order) {
  const size_t n = size();
  const double* x = x_.data();
  const double* y = y_.data();
  double* keys = ensure_size(keys_, n);
  double* remainders = ensure_size(remainders_, n);
  if (std::isinf(cut.slope)) {
    for (size_t i = 0; i < n; ++i) {
      keys[i] = cut.slope < 0 ? x[i] : -x[i];
      remainders[i] = y[i];
    }
  } else {
    // Points that differ in their last bits still have a slope, which plain rounding would lose.
    for_blocks(n, [=](size_t first, size_t end) {
      vectorised([=, factor = -cut.slope] {
        const Parts t = split(factor);
        for (size_t i = first; i < end; ++i) {
          const Parts u = split(x[i]);
          const double product = factor * x[i];
          const double product_error =
              ((t.high * u.high - product) + t.high * u.low + t.low * u.high) + t.low * u.low;
          const Parts sum = exact_sum(y[i], product);
          const Parts key = exact_sum(sum.high, sum.low + product_error);
          const bool overflowed = std::isnan(key.low);
          keys[i] = overflowed ? sum.high : key.high;
          remainders[i] = overflowed ? y[i] : key.low;
        }
      });
    });
  }
  const auto before = [=](Index a, Index b) {
    if (remainders[a] != remainders[b]) return remainders[a] < remainders[b];
    if (x[a] != x[b]) return (x[a] < x[b]) != cut.above;
    return a < b;
  };
  ensure_size(order, n);
  order.resize(n);
  for (size_t s = 1; s < segments_.size(); ++s)
    sorter_.sort_part(keys, segments_[s - 1], segments_[s], order.data(), before);
  allow_interrupt(n);
}

size_t Arrangement::compare(const Order& from, const Order& to) {
  const size_t n = size();
  Index* positions = ensure_size(positions_, n);
  Index* destinations = ensure_size(destinations_, n);
  for_blocks(n, [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) positions[to[i]] = static_cast<Index>(i);
  });
  return join_blocks(n, [&](size_t first, size_t end) {
    size_t distance = 0;
    for (size_t i = first; i < end; ++i) {
      destinations[i] = positions[from[i]];
      distance += gap(destinations[i], i);
    }
    return distance;
  });
}

void Arrangement::list_crossings(const Order& from, const Order& to, size_t distance,
                                 Crossings& crossings) {
  crossings.reserve(distance + 1);
  size_t count = 0;
  // An insertion sort swaps each inverted pair once.
  for (size_t i = 1; i < size(); ++i) {
    const Index destination = destinations_[i];
    const Index right = from[i];
    size_t place = i;
    for (; place > 0 && destinations_[place - 1] > destination; --place) {
      destinations_[place] = destinations_[place - 1];
      const Index left = to[destinations_[place]];
      crossings.left[count] = left;
      crossings.right[count] = right;
      crossings.slopes[count] = slope(left, right);
      count += static_cast<size_t>(x_[left] < x_[right]);
    }
    destinations_[place] = destination;
  }
  crossings.size = count;
}

void Arrangement::sample_crossings(const Order& from, size_t distance, RandomStream& random,
                                   Vector& slopes) {
  constexpr double attempts = 256;
  const double spacing = static_cast<double>(distance) / attempts;
  slopes.clear();
  double due = random.uniform() * spacing;
  for (size_t i = 0; i < size(); ++i) {
    // A point is likely to have crossed one that stood along its way.
    const size_t destination = destinations_[i];
    const auto way = static_cast<Index>(gap(destination, i));
    due -= way;
    while (due < 0) {
      const size_t step = size_t{1} + random.below(way);
      const size_t other = destination > i ? i + step : i - step;
      const bool crossed = (other > i) == (destinations_[other] < destination);
      if (crossed && x_[from[i]] != x_[from[other]]) slopes.push_back(slope(from[i], from[other]));
      due += spacing;
    }
  }
}

void Arrangement::list_all(const Order& by_x, Crossings& crossings) const {
  const size_t n = size();
  crossings.reserve(n * n / 2 + 1);
  size_t count = 0;
  size_t smaller = 0;
  for (size_t i = 1, s = 0; i < n; ++i) {
    if (x_[by_x[i]] != x_[by_x[i - 1]]) smaller = i;
    if (i == segments_[s + 1]) ++s;
    for (size_t j = segments_[s]; j < smaller; ++j, ++count) {
      crossings.left[count] = by_x[j];
      crossings.right[count] = by_x[i];
      crossings.slopes[count] = slope(by_x[j], by_x[i]);
    }
  }
  crossings.size = count;
}

}  // namespace robreg
