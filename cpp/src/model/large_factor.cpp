#include "model/large_factor.hpp"

#include "numeric/moments.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// Fewer dummies are as quick in the dense kernels.
constexpr size_t least_count = 6;
// A column with this share of its length outside all before it is independent beyond doubt.
constexpr double plainly_own_share = 1e-2;

}  // namespace

void LargeFactor::find(const Columns& table, size_t k) {
  if (k <= least_count) return;
  // For each row, the column after its last value so far.
  std::vector<Index> after(table.rows(), 0);
  Index start = 0;
  size_t longest = least_count - 1;
  for (Index j = 0; j < k; ++j) {
    vectorised([&, values = table.column(j), rows = table.rows(), ends = after.data()] {
      Index latest = start;
      for (size_t i = 0; i < rows; ++i) {
        const Index mask = values[i] != 0 ? ~Index{0} : 0;
        latest = std::max(latest, ends[i] & mask);
        ends[i] = std::max(ends[i], (j + 1) & mask);
      }
      start = latest;
    });
    if (j + 1 - start <= longest) continue;
    first = start;
    count = longest = j + 1 - start;
  }
  if (count == 0) return;
  // One column stays outside, so that the other columns' system is never empty.
  count = std::min(count, k - 1);
  rest.reshape(table.rows(), k - count + 1);
  for (size_t c = 0; c < others(); ++c)
    std::copy_n(table.column(place_of(c)), table.stride(), rest.column(c));
  double* own = rest.column(others());
  std::fill_n(own, table.stride(), 0);
  levels.assign(table.stride(), 0);
  for (Index level = 0; level < count; ++level) {
    const double* column = table.column(first + level);
    for (size_t i = 0; i < table.rows(); ++i) {
      if (column[i] == 0) continue;
      levels[i] = level;
      own[i] = column[i];
    }
    allow_interrupt(table.rows());
  }
}

void LargeFactor::take(const LargeFactor& from, std::span<const Index> list) {
  first = from.first;
  count = from.count;
  if (count == 0) return;
  rest.take(from.rest, list, [](size_t) { return 1.0; });
  levels.assign(rest.stride(), 0);
  for (size_t i = 0; i < list.size(); ++i) levels[i] = from.levels[list[i]];
}

/// A row's leverage is that in its level, plus that in what the levels leave of the other columns.
Vector LargeFactor::leverages(const double* weights) const {
  const auto level_sums = [&](const double* column) {
    Vector sums(count, 0);
    for (size_t i = 0; i < rest.rows(); ++i)
      sums[levels[i]] += weights[i] * values()[i] * column[i];
    return sums;
  };
  const Vector squares = level_sums(values());
  if (!std::ranges::all_of(squares, [](double sum) { return std::isnormal(sum); })) return {};
  Columns within;
  within.copy(rest);
  std::copy_n(weights, rest.rows(), within.weights());
  Vector lengths;
  for (size_t c = 0; c < others(); ++c) {
    double* column = within.column(c);
    lengths.push_back(weighted_length(within.weighted(column)));
    const Vector sums = level_sums(column);
    for (size_t i = 0; i < rest.rows(); ++i)
      column[i] -= values()[i] * sums[levels[i]] / squares[levels[i]];
  }
  Vector factor;
  orthonormalise(within, 0, others(), factor);
  Vector diagonal(rest.stride(), 0);
  for (size_t i = 0; i < rest.rows(); ++i) diagonal[i] = square(values()[i]) / squares[levels[i]];
  for (size_t c = 0; c < others(); ++c) {
    if (!(factor[c * others() + c] > plainly_own_share * lengths[c])) return {};
    for (size_t i = 0; i < rest.rows(); ++i) diagonal[i] += square(within.column(c)[i]);
  }
  return diagonal;
}

}  // namespace robreg
