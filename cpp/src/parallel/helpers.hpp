/// Threads for one large fit. Its passes over the rows are too short to start a thread for each.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <mutex>
#include <vector>

namespace robreg {

/// Up to this many rows a pass is one block, and stays on its thread.
inline constexpr std::size_t most_unshared_rows = 32'768;
inline constexpr std::size_t shared_block_rows = 4096;

/// Runs `work` on this thread, while up to `threads` - 1 others stand by for its calls of `share`.
void with_helpers(std::size_t threads, const std::function<void()>& work);

/// Whether `share` has any helpers here.
bool has_helpers();

/// The part of `share` that needs helpers.
void share_with_helpers(std::size_t count, const std::function<void(std::size_t)>& part);

/// Does parts 0 .. `count` - 1 in any order. It never waits for a helper to wake up. Of the parts
/// that throw, the first one's exception comes out.
template <class Part>
void share(std::size_t count, Part part) {
  if (has_helpers()) return share_with_helpers(count, part);
  for (std::size_t number = 0; number < count; ++number) part(number);
}

/// The same for `part(number, scratch)`. A part takes over the scratch of one that has ended.
template <class Scratch, class Part>
void share_with(std::size_t count, Part part) {
  std::mutex mutex;
  std::vector<Scratch> idle;
  share(count, [&](std::size_t number) {
    Scratch own;
    if (const std::scoped_lock lock(mutex); !idle.empty()) {
      own = std::move(idle.back());
      idle.pop_back();
    }
    part(number, own);
    const std::scoped_lock lock(mutex);
    idle.push_back(std::move(own));
  });
}

/// Calls `work(first, end)` for blocks that cover the rows, and that depend only on their number.
template <class Work>
void for_blocks(std::size_t rows, Work work) {
  if (rows <= most_unshared_rows) return work(std::size_t{0}, rows);
  share((rows + shared_block_rows - 1) / shared_block_rows, [&](std::size_t block) {
    work(block * shared_block_rows, std::min(rows, (block + 1) * shared_block_rows));
  });
}

/// Joins what `work` gives for those blocks in their order, so that threads change no bit.
template <class Work, class Join = std::plus<>>
auto join_blocks(std::size_t rows, Work work, Join join = {}) {
  if (rows <= most_unshared_rows) return work(std::size_t{0}, rows);
  std::vector<decltype(work(rows, rows))> parts((rows + shared_block_rows - 1) / shared_block_rows);
  for_blocks(rows, [&](std::size_t first, std::size_t end) {
    parts[first / shared_block_rows] = work(first, end);
  });
  for (std::size_t b = 1; b < parts.size(); ++b) parts[0] = join(std::move(parts[0]), parts[b]);
  return std::move(parts[0]);
}

/// For `join_blocks`: adds vectors entry by entry.
inline std::vector<double> add_entries(std::vector<double> sums, const std::vector<double>& more) {
  std::ranges::transform(sums, more, sums.begin(), std::plus<>());
  return sums;
}

}  // namespace robreg
