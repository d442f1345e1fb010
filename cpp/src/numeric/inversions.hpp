#pragma once

#include "numeric/basics.hpp"

namespace robreg {

/// Counts weighted inversions in O(n log n): pairs that stand in an order with the higher rank
/// first.
class InversionCounter {
 public:
  /// Ranks run from 0 to `rank_count` - 1. If `by_place` is not null, it gets for each place in the
  /// order the weight of the earlier rows with a higher rank.
  double count(std::span<const Index> order, const Index* ranks, size_t rank_count,
               const double* weights, double* by_place = nullptr);

 private:
  /// A tree with eight branches a node. Each holds the weight seen in the branches above it.
  Vector above_;
};

}  // namespace robreg
