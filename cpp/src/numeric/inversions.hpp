#pragma once

#include <algorithm>

#include "numeric/basics.hpp"
#include "numeric/simd.hpp"

namespace robreg {

/// Weights added at ranks, and their sums over the ranks above a given one. The tree has eight
/// branches a level, which vector instructions update at once and without branching.
class RankWeights {
 public:
  void reset(size_t ranks) {
    size_t size = 0;
    depth_ = 0;
    do {
      ranks = (ranks + branches - 1) / branches;
      starts_[depth_++] = size;
      size += ranks * branches;
    } while (ranks > 1);
    above_.assign(size, 0);
  }

  /// Returns the weight added so far at ranks above `rank`, then adds `weight` there.
  ROBREG_INLINE double pass(Index rank, double weight) {
    static constexpr std::array<double, 2 * branches> lower{1, 1, 1, 1, 1, 1, 1, 1};
    double above = 0;
    for (size_t level = 0; level < depth_; ++level, rank /= branches) {
      const size_t branch = rank % branches;
      double* node = above_.data() + starts_[level] + (rank - branch);
      above += node[branch];
      for (size_t b = 0; b < branches; b += Pack::size) {
        (Pack::load(node + b) + weight * Pack::load(&lower[branches - branch + b])).store(node + b);
      }
    }
    return above;
  }

  /// The weight of the pairs that stand in `order` with the higher rank first.
  double inversions(std::span<const Index> order, const Index* ranks, size_t rank_count,
                    const double* weights) {
    reset(rank_count);
    return vectorised([=, this] {
      double total = 0;
      for (const Index i : order) total += weights[i] * pass(ranks[i], weights[i]);
      return total;
    });
  }

 private:
  static constexpr Index branches = 8;

  Vector above_;
  std::array<size_t, 11> starts_{};
  size_t depth_ = 0;
};

}  // namespace robreg
