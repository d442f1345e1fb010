#include "parallel/threads.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "robreg/resample.hpp"

#ifdef _OPENMP
#include <omp.h>
#elif defined(__linux__)
#include <sched.h>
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

/// The cores that the affinity mask and OMP_NUM_THREADS allow.
std::size_t allowed_cores() {
#ifdef _OPENMP
  return static_cast<std::size_t>(std::min(omp_get_num_procs(), omp_get_max_threads()));
#else
  // Such a build starts no threads, but a simulation's pool of processes has this size.
  long cores = std::max(1L, static_cast<long>(std::thread::hardware_concurrency()));
#ifdef __linux__
  if (cpu_set_t mask; sched_getaffinity(0, sizeof mask, &mask) == 0) cores = CPU_COUNT(&mask);
#endif
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const long bound = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  return static_cast<std::size_t>(bound > 0 ? std::min(bound, cores) : cores);
#endif
}

}  // namespace

namespace robreg {

std::size_t usable_cores() {
  static const std::size_t quota = cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
  return std::min(allowed_cores(), quota);
}

std::size_t threads_for(std::size_t workers) { return workers == 0 ? usable_cores() : workers; }

#ifdef _OPENMP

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

void run_on_threads(std::size_t /*threads*/, const std::function<void(bool)>& work) { work(true); }

#endif

}  // namespace robreg
