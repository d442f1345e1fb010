#include <memory>

#include "numeric/basics.hpp"
#include "parallel/helpers.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace robreg {

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef __linux__
  constexpr size_t page = size_t{1} << 21U;
  if (std::align(page, page, memory, bytes) == nullptr) return;
  madvise(memory, bytes / page * page, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
  // The system clears each page at its first use, which helpers can share.
  if (!has_helpers()) return;
  share(bytes / page, [=](size_t i) {
    madvise(static_cast<char*>(memory) + i * page, page, MADV_POPULATE_WRITE);
  });
#endif
#endif
}

}  // namespace robreg
