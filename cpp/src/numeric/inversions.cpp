#include "numeric/inversions.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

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

InversionCounter::Levels InversionCounter::clear(size_t rank_count) {
  Levels levels;
  auto& [starts, depth] = levels;
  for (size_t nodes = rank_count; depth == 0 || nodes > 1; ++depth) {
    nodes = (nodes + branches - 1) / branches;
    starts[depth + 1] = starts[depth] + nodes * branches;
  }
  filled(above_, starts[depth]);
  return levels;
}

double InversionCounter::count(std::span<const Index> order, const Index* ranks, size_t rank_count,
                               const double* weights, double* by_place) {
  const Levels levels = clear(rank_count);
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
      for (size_t level = 0; level < levels.depth; ++level) {
        pass_level(tree + levels.starts[level], size, block_ranks.data(), block_weights.data(),
                   above.data());
      }
      for (size_t i = 0; i < size; ++i) total += block_weights[i] * above[i];
      if (by_place != nullptr) std::copy_n(above.begin(), size, by_place + first);
    }
    return total;
  });
}

/// A word of bits takes the place of the tree's two lowest levels, and so it stays in the cache.
double InversionCounter::count_distinct(std::span<const Index> order, const Index* ranks) {
  constexpr Index word_bits = 64;
  const size_t words = order.size() / word_bits + 1;
  const Levels levels = clear(words);
  return vectorised([&, tree = above_.data(), seen = filled(seen_, words)] {
    std::array<Index, block> block_ranks;
    std::array<double, block> ones;
    std::array<double, block> above{};
    std::fill_n(ones.begin(), std::min(block, order.size()), 1);
    std::int64_t within_words = 0;
    for (size_t first = 0; first < order.size(); first += block) {
      const size_t size = std::min(block, order.size() - first);
      for (size_t i = 0; i < size; ++i) block_ranks[i] = ranks[order[first + i]];
      for (size_t i = 0; i < size; ++i) {
        const Index bit = block_ranks[i] % word_bits;
        std::uint64_t& word = seen[block_ranks[i] /= word_bits];
        within_words += std::popcount(word >> bit);
        word |= std::uint64_t{1} << bit;
      }
      for (size_t level = 0; level < levels.depth; ++level) {
        pass_level(tree + levels.starts[level], size, block_ranks.data(), ones.data(),
                   above.data());
      }
    }
    return std::reduce(above.begin(), above.end(), static_cast<double>(within_words));
  });
}

}  // namespace robreg
