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

  /// The same, faster, where no two rows share a rank and each has weight 1.
  double count_distinct(std::span<const Index> order, const Index* ranks);

 private:
  /// Where each level of the tree starts, from the leaves up.
  struct Levels {
    std::array<size_t, 12> starts{};
    size_t depth = 0;
  };

  Levels clear(size_t rank_count);
  double count_within(std::span<const Index> order, const Index* ranks, size_t words);

  /// A tree with eight branches a node. Each holds the weight seen in the branches above it.
  Vector above_;
  /// A bit for each rank that has been seen.
  std::vector<std::uint64_t> seen_;
};

}  // namespace robreg
