#include "statistics/shifted_slopes.hpp"

#include "statistics/broken_ties.hpp"

namespace robreg {
namespace {

Vector with_ties_restored(Values values) {
  const Order order = ascending(values);
  Vector sorted(values.size());
  for (size_t i = 0; i < values.size(); ++i) sorted[i] = values[order[i]];
  // For a value near 0, the others show how large the terms were that cancelled.
  const double spread = sorted[sorted.size() * 3 / 4] - sorted[sorted.size() / 4];
  return BrokenTies(sorted, boundary_slack * spread).restored(values);
}

}  // namespace

Vector coordinate_sums(Values x, Values y, double unit_ratio) {
  const double x_factor = std::min(1.0, 1 / unit_ratio);
  const double y_factor = std::min(1.0, unit_ratio);
  Vector sums(x.size());
  for (size_t i = 0; i < x.size(); ++i) sums[i] = x_factor * x[i] + y_factor * y[i];
  return with_ties_restored(sums);
}

void ShiftedSlopes::assign(const Weighted& x, const double* y, double unit_ratio) {
  // Two points that are equal but for rounding must have no slope.
  x_values_ = with_ties_restored({x.values, x.size});
  sum_values_ = coordinate_sums({x.values, x.size}, {y, x.size}, unit_ratio);
  y_ = y;
  x_.assign(x.with(x_values_.data()));
  sums_.assign(x.with(sum_values_.data()));
  // A slope is above -1 if x and x + y rise together. Such pairs are the inversions of this order.
  Order order;
  Sorter().sort(x_values_, order,
                [this](Index a, Index b) { return sums_.ranks[a] > sums_.ranks[b]; });
  std::ranges::reverse(order);
  finite_ = InversionCounter().count(order, sums_.ranks.data(), sums_.weights.size(), x.weights);
}

double ShiftedSlopes::median() {
  const double last = std::floor(sums_.pairs / 2) + 1;
  if (last > finite_) return infinity;
  slopes_.start(x_, y_);
  const double first = slopes_.at(unshifted(Selector::middle_rank(sums_.pairs)));
  return midpoint(first, slopes_.at(unshifted(last)));
}

SlopeLimits ShiftedSlopes::limits(double margin) {
  return sen_limits(sums_.pairs, margin, [this](double rank) {
    slopes_.start(x_, y_);
    return rank > finite_ ? infinity : slopes_.at(unshifted(rank));
  });
}

}  // namespace robreg
