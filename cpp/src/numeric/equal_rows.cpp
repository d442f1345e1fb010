#include "numeric/columns.hpp"
#include "parallel/helpers.hpp"

namespace robreg {
namespace {

/// A row's hash code in the high half, and its number in the low half.
using Entry = std::uint64_t;
constexpr Entry code_mask = ~Entry{std::numeric_limits<Index>::max()};

std::vector<Entry> entries_of(const Columns& table, size_t first_column) {
  std::vector<Entry> entries;
  for_blocks(table.rows(), [&, out = filled(entries, table.rows())](size_t first, size_t end) {
    for (size_t j = first_column; j < table.width(); ++j) {
      const double* values = table.column(j);
      for (size_t i = first; i < end; ++i) out[i] = hashed(values[i], out[i]);
    }
    for (size_t i = first; i < end; ++i) out[i] = (out[i] & code_mask) | i;
  });
  return entries;
}

/// Sorts the entries by their first bits, keeping their order. Returns where each part starts.
std::vector<size_t> partition(std::vector<Entry>& entries, unsigned bits) {
  if (bits == 0) return {0, entries.size()};
  std::vector<size_t> starts((size_t{1} << bits) + 1, 0);
  for (const Entry entry : entries) ++starts[(entry >> (64 - bits)) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<size_t> next = starts;
  std::vector<Entry> parted;
  filled(parted, entries.size());
  for (const Entry entry : entries) parted[next[entry >> (64 - bits)]++] = entry;
  entries.swap(parted);
  return starts;
}

}  // namespace

std::vector<Index> first_occurrences(const Columns& table, size_t first_column) {
  std::vector<Entry> entries = entries_of(table, first_column);
  // Equal rows fall into one part, whose hash table stays in the cache.
  const auto part_bits = static_cast<unsigned>(std::bit_width(table.rows() / most_unshared_rows));
  const std::vector<size_t> starts = partition(entries, part_bits);
  const auto equal = [&](Entry a, Entry b) {
    if (((a ^ b) & code_mask) != 0) return false;
    for (size_t j = first_column; j < table.width(); ++j) {
      const double* values = table.column(j);
      if (values[static_cast<Index>(a)] != values[static_cast<Index>(b)]) return false;
    }
    return true;
  };
  Order firsts = all_rows(table.rows());
  share(starts.size() - 1, [&](size_t part) {
    const std::span<const Entry> own(entries.data() + starts[part],
                                     entries.data() + starts[part + 1]);
    // With linear probing. A bucket holds a place in `own`.
    constexpr Index empty = std::numeric_limits<Index>::max();
    const auto bits = static_cast<unsigned>(std::bit_width(own.size())) + 2;
    std::vector<Index> buckets(size_t{1} << bits, empty);
    for (Index i = 0; i < own.size(); ++i) {
      size_t place = ((own[i] & code_mask) << part_bits) >> (64 - bits);
      while (buckets[place] != empty && !equal(own[buckets[place]], own[i]))
        place = (place + 1) & (buckets.size() - 1);
      if (buckets[place] == empty) {
        buckets[place] = i;
      } else {
        firsts[static_cast<Index>(own[i])] = static_cast<Index>(own[buckets[place]]);
      }
    }
  });
  return firsts;
}

}  // namespace robreg
