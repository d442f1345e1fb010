#include "statistics/untied_pairs.hpp"

#include "parallel/interrupt.hpp"

namespace robreg {

void UntiedPairs::assign(const Weighted& outcomes) {
  outcomes_ = outcomes;
  const Values values(outcomes.values, outcomes.size);
  sorter_.sort(values, order_);
  level_weights_.resize(dense_ranks(values, order_, levels_));
}

double UntiedPairs::distance_quantile(const double* values, double share) {
  const ClosePairs all = arrange(values);
  return distance_holding(share * all.count, all);
}

double UntiedPairs::tied_share() {
  const double n = outcomes_.total;
  return 1 - arrange(outcomes_.values).count / (n * (n - 1) / 2);
}

double UntiedPairs::distance_exceeded_by(const double* values, double pairs) {
  const ClosePairs all = arrange(values);
  return distance_holding(all.count - pairs, all);
}

UntiedPairs::ClosePairs UntiedPairs::arrange(const double* values) {
  const size_t size = outcomes_.size;
  sorter_.sort({values, size}, order_);
  sorted_values_.resize(size);
  sorted_weights_.resize(size);
  sorted_levels_.resize(size);
  for (size_t i = 0; i < size; ++i) {
    sorted_values_[i] = values[order_[i]];
    sorted_weights_[i] = outcomes_.weights[order_[i]];
    sorted_levels_[i] = levels_[order_[i]];
  }
  return within(infinity);
}

/// A search in which each bound moves on to a distance that occurs.
double UntiedPairs::distance_holding(double wanted, const ClosePairs& all) {
  const ClosePairs equal = within(0);
  if (equal.count >= wanted) return 0;
  double low = equal.above;
  double high = all.below;
  double shortfall = wanted - equal.count;
  double excess = all.count - wanted + 1;
  bool was_enough = false;
  while (low < high) {
    // Halving the ratio skips the range of a gross outlier. Then the count is nearly linear.
    const double middle =
        high > 2 * low
            ? std::sqrt(low) * std::sqrt(std::min(high, std::numeric_limits<double>::max()))
            : low + (high - low) * (shortfall / (shortfall + excess));
    const ClosePairs pairs = within(middle > low && middle < high ? middle : low);
    const bool enough = pairs.count >= wanted;
    // A bound that stays put counts for less each time (the Illinois rule).
    if (enough == was_enough) (enough ? shortfall : excess) /= 2;
    was_enough = enough;
    if (enough) {
      high = pairs.below;
      excess = pairs.count - wanted + 1;
    } else {
      low = pairs.above;
      shortfall = wanted - pairs.count;
    }
  }
  return high;
}

Vector UntiedPairs::influence(const double* values, double share) {
  const Vector close = partners(distance_quantile(values, share) * (1 + distance_slack));
  const Vector all = partners(infinity);
  const double close_pairs =
      std::inner_product(close.begin(), close.end(), sorted_weights_.begin(), 0.0) / 2;
  const double close_share = close_pairs / within(infinity).count;
  Vector influence(close.size());
  for (size_t i = 0; i < close.size(); ++i) {
    influence[order_[i]] = (close_share * all[i] - close[i]) / close_pairs;
  }
  return influence;
}

Vector UntiedPairs::partners(double distance) {
  const Vector& values = sorted_values_;
  std::ranges::fill(level_weights_, 0);
  Vector partners(values.size());
  double window_weight = 0;
  const auto add = [&](size_t row, double sign) {
    window_weight += sign * sorted_weights_[row];
    level_weights_[sorted_levels_[row]] += sign * sorted_weights_[row];
  };
  for (size_t first = 0, end = 0, i = 0; i < values.size(); ++i) {
    for (; end < values.size() && values[end] - values[i] <= distance; ++end) add(end, 1);
    for (; values[i] - values[first] > distance; ++first) add(first, -1);
    partners[i] = window_weight - level_weights_[sorted_levels_[i]];
  }
  return partners;
}

UntiedPairs::ClosePairs UntiedPairs::within(double distance) {
  const Vector& values = sorted_values_;
  std::ranges::fill(level_weights_, 0);
  ClosePairs pairs;
  double window_weight = 0;
  for (size_t first = 0, i = 0; i < values.size(); ++i) {
    for (; values[i] - values[first] > distance; ++first) {
      window_weight -= sorted_weights_[first];
      level_weights_[sorted_levels_[first]] -= sorted_weights_[first];
    }
    pairs.count += sorted_weights_[i] * (window_weight - level_weights_[sorted_levels_[i]]);
    pairs.below = std::max(pairs.below, values[i] - values[first]);
    if (first > 0) pairs.above = std::min(pairs.above, values[i] - values[first - 1]);
    window_weight += sorted_weights_[i];
    level_weights_[sorted_levels_[i]] += sorted_weights_[i];
  }
  allow_interrupt(values.size());
  return pairs;
}

}  // namespace robreg
