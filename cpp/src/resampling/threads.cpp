#include "resampling/threads.hpp"

#include <algorithm>

#include "robreg/resample.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

#if defined(_OPENMP) && !defined(_WIN32)
#include <pthread.h>
#endif

namespace {

// A forked child inherits the runtime's pool but not its threads, and would wait for them for ever.
[[maybe_unused]] bool pool_is_stale = false;

#if defined(_LIBGOMP_OMP_LOCK_DEFINED) && !defined(_WIN32)
[[maybe_unused]] const int fork_handler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#elif defined(_OPENMP) && !defined(_WIN32)
// Only libgomp can safely give up its pool, so under other runtimes a child stays on one thread.
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { pool_is_stale = true; });
#endif

}  // namespace

namespace robreg {

#ifdef _OPENMP

std::size_t usable_cores() {
  return static_cast<std::size_t>(std::min(omp_get_num_procs(), omp_get_max_threads()));
}

void run_on_threads(std::size_t threads, const std::function<void(bool)>& work) {
  if (pool_is_stale) {
    work(true);
    return;
  }
  // More threads than this only cost memory, and the runtime aborts if it cannot start them.
  const auto most = static_cast<std::size_t>(omp_get_num_procs()) * 4;
  const auto team = static_cast<int>(std::min(threads, most));
#pragma omp parallel num_threads(team) default(none) shared(work)
  work(omp_get_thread_num() == 0);
}

#else

std::size_t usable_cores() { return 1; }

void run_on_threads(std::size_t /*threads*/, const std::function<void(bool)>& work) { work(true); }

#endif

}  // namespace robreg
