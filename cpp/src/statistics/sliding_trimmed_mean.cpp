#include "parallel/interrupt.hpp"
#include "statistics/location.hpp"
#include "statistics/smoothers.hpp"

namespace robreg {
namespace {

/// A subset of ascending values, as a binary tree of counts and sums. No sum is ever found by
/// subtraction, so a gross value leaves no trace.
class RankTree {
 public:
  explicit RankTree(Values values) : values_(values), leaves_(std::bit_ceil(values.size())) {
    filled(nodes_, 2 * leaves_);
  }

  void set(size_t place, bool present) {
    size_t node = leaves_ + place;
    Node total = nodes_[node] = present ? Node{1, values_[place]} : Node{};
    for (; node > 1; node /= 2) {
      total = {total.count + nodes_[node ^ 1U].count, total.sum + nodes_[node ^ 1U].sum};
      nodes_[node / 2] = total;
    }
  }

  [[nodiscard]] double trimmed_mean(double trim) const {
    const double count = nodes_[1].count;
    if (count == 0) return not_a_number;
    const double tail = trimmed_from_each_tail(count, trim);
    size_t low = leaf_after(tail);
    size_t high = leaf_after(count - tail - 1);
    if (nodes_[low].sum == nodes_[high].sum) return nodes_[low].sum;
    double sum = nodes_[low].sum + nodes_[high].sum;
    for (; low / 2 != high / 2; low /= 2, high /= 2) {
      sum += (low % 2 == 0 ? nodes_[low + 1].sum : 0) + (high % 2 == 1 ? nodes_[high - 1].sum : 0);
    }
    return sum / (count - 2 * tail);
  }

 private:
  struct Node {
    double count = 0;
    double sum = 0;
  };

  [[nodiscard]] size_t leaf_after(double skipped) const {
    size_t node = 1;
    while (node < leaves_) {
      node *= 2;
      if (skipped >= nodes_[node].count) skipped -= nodes_[node++].count;
    }
    return node;
  }

  Values values_;
  size_t leaves_;
  std::vector<Node> nodes_;
};

}  // namespace

Vector sliding_trimmed_mean(Values x, Values y, Values at, double radius, double trim) {
  constexpr size_t work_per_step = 20;
  const Order rows = ascending(x);
  const Order points = ascending(at);
  RankTree window(y);
  Vector result(at.size());
  size_t first = 0;
  size_t end = 0;
  for (const Index point : points) {
    for (; end < rows.size() && x[rows[end]] - at[point] <= radius; ++end) {
      window.set(rows[end], true);
      allow_interrupt(work_per_step);
    }
    while (first < end && at[point] - x[rows[first]] > radius) window.set(rows[first++], false);
    result[point] = window.trimmed_mean(trim);
    allow_interrupt(work_per_step);
  }
  return result;
}

}  // namespace robreg
