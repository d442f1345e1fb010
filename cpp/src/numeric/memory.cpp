#include <memory>

#include "numeric/basics.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace robreg {

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef __linux__
  constexpr size_t page = size_t{1} << 21U;
  if (std::align(page, page, memory, bytes) != nullptr)
    madvise(memory, bytes / page * page, MADV_HUGEPAGE);
#endif
}

}  // namespace robreg
