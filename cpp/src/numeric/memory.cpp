
#include "numeric/basics.hpp"
#include "parallel/helpers.hpp"

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace robreg {

void prepare_pages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef __linux__
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  constexpr size_t huge_page = size_t{1} << 21U;
  if (std::align(page, page, memory, bytes) == nullptr) return;
  bytes -= bytes % page;
  // Sorting millions of rows jumps between too many small pages for the processor to keep track.
  if (bytes >= 2 * huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
  // The system clears each page at its first use, which helpers can share.
  if (!has_helpers()) return;
  const size_t part = bytes >= 2 * huge_page ? huge_page : huge_page / 8;
  const size_t skew = reinterpret_cast<std::uintptr_t>(memory) % part;
  share((skew + bytes + part - 1) / part, [=](size_t i) {
    const size_t first = std::max(i * part, skew) - skew;
    const size_t end = std::min((i + 1) * part - skew, bytes);
    madvise(static_cast<char*>(memory) + first, end - first, MADV_POPULATE_WRITE);
  });
#endif
#endif
}

}  // namespace robreg
