#include "numeric/inversions.hpp"

#include <algorithm>

#include "numeric/simd.hpp"

namespace robreg {
namespace {

constexpr Index branches = 8;
constexpr size_t block = 512;

/// Takes a block of rows through one level of the tree, and their ranks to the next level.
ROBREG_INLINE void pass_level(double* level, size_t size, Index* ranks, const double* weights,
                              double* above) {
  // Read from `branches - branch` on, it has a 1 for each branch below that one.
  static constexpr std::array<double, 2 * size_t{branches}> lower{1, 1, 1, 1, 1, 1, 1, 1};
  for (size_t i = 0; i < size; ++i) {
    const size_t branch = ranks[i] % branches;
    double* node = level + (ranks[i] - branch);
    const Pack weight = weights[i];
    above[i] += node[branch];
    for (size_t b = 0; b < branches; b += Pack::size) {
      (Pack::load(node + b) + weight * Pack::load(&lower[branches - branch + b])).store(node + b);
    }
  }
  for (size_t i = 0; i < size; ++i) ranks[i] /= branches;
}

}  // namespace

double InversionCounter::count(std::span<const Index> order, const Index* ranks, size_t rank_count,
                               const double* weights, double* by_place) {
  std::array<size_t, 12> starts{};
  size_t depth = 0;
  for (size_t nodes = rank_count; depth == 0 || nodes > 1; ++depth) {
    nodes = (nodes + branches - 1) / branches;
    starts[depth + 1] = starts[depth] + nodes * branches;
  }
  filled(above_, starts[depth]);
  // A level at a time for a block of rows, so that their cache misses overlap.
  return vectorised([&, tree = above_.data()] {
    std::array<Index, block> block_ranks;
    std::array<double, block> block_weights;
    std::array<double, block> above;
    double total = 0;
    for (size_t first = 0; first < order.size(); first += block) {
      const size_t size = std::min(block, order.size() - first);
      for (size_t i = 0; i < size; ++i) {
        block_ranks[i] = ranks[order[first + i]];
        block_weights[i] = weights[order[first + i]];
        above[i] = 0;
      }
      for (size_t level = 0; level < depth; ++level) {
        pass_level(tree + starts[level], size, block_ranks.data(), block_weights.data(),
                   above.data());
      }
      for (size_t i = 0; i < size; ++i) total += block_weights[i] * above[i];
      if (by_place != nullptr) std::copy_n(above.begin(), size, by_place + first);
    }
    return total;
  });
}

}  // namespace robreg
