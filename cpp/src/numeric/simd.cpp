#include "numeric/simd.hpp"

#include <atomic>

namespace robreg {
namespace {

bool processor_has_avx2() noexcept {
#ifdef ROBREG_HAS_AVX2
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

std::atomic<bool> avx2_enabled{processor_has_avx2()};

}  // namespace

bool avx2_in_use() { return avx2_enabled.load(std::memory_order_relaxed); }

bool use_avx2(bool enabled) { return avx2_enabled = enabled && processor_has_avx2(); }

}  // namespace robreg
