#include "numeric/inversions.hpp"

#include "numeric/simd.hpp"
#include "parallel/helpers.hpp"

namespace robreg {
namespace {

constexpr Index branches = 8;
constexpr size_t block = 512;
constexpr Index word_bits = 64;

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

double InversionCounter::count_distinct(std::span<const Index> order, const Index* ranks) {
  const size_t words = order.size() / word_bits + 1;
  if (order.size() <= most_unshared_rows || !has_helpers())
    return count_within(order, ranks, words);
  // Each stretch of the order is counted alone, and then against the ranks seen before it.
  constexpr size_t count = 8;
  std::array<InversionCounter, count> stretches;
  std::array<double, count> sums{};
  share(count, [&](size_t s) {
    const size_t first = s * order.size() / count;
    const size_t end = (s + 1) * order.size() / count;
    sums[s] = stretches[s].count_within(order.subspan(first, end - first), ranks, words);
  });
  share(count, [&](size_t s) {
    sums[s] += vectorised([&] {
      std::int64_t between = 0;
      std::int64_t above = 0;
      for (size_t w = words; w-- > 0;) {
        std::uint64_t earlier = 0;
        for (size_t t = 0; t < s; ++t) earlier |= stretches[t].seen_[w];
        for (std::uint64_t own = stretches[s].seen_[w]; own != 0; own &= own - 1)
          between += above + std::popcount(earlier >> static_cast<unsigned>(std::countr_zero(own)));
        above += std::popcount(earlier);
      }
      return static_cast<double>(between);
    });
  });
  return std::reduce(sums.begin(), sums.end());
}

/// A word of bits takes the place of the tree's two lowest levels, and so it stays in the cache.
double InversionCounter::count_within(std::span<const Index> order, const Index* ranks,
                                      size_t words) {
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
