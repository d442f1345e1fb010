#include "resampling/threads.hpp"

#include <algorithm>

#include "robreg/resample.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

#if defined(_LIBGOMP_OMP_LOCK_DEFINED) && defined(__unix__)
#include <pthread.h>

namespace {

// A forked child inherits libgomp's pool but not its threads, and would wait for them for ever.
[[maybe_unused]] const int fork_handler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);

}  // namespace
#endif

namespace robreg {

#ifdef _OPENMP

std::size_t usable_cores() {
  return static_cast<std::size_t>(std::min(omp_get_num_procs(), omp_get_max_threads()));
}

void run_on_threads(std::size_t threads, const std::function<void(bool)>& work) {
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
