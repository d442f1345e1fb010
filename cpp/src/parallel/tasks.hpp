#pragma once

#include <cstddef>
#include <functional>

namespace robreg {

/// Does the task with a given number. It stays on one thread, so it may keep scratch memory.
using TaskRunner = std::function<void(std::size_t task)>;

/// Does tasks 0 .. `count` - 1 in any order, on up to `threads` threads if they take long enough to
/// be worth it. `progress` gets the share done, on the calling thread. If it is empty, that
/// thread's `InterruptWatch` goes on. The first exception stops every thread, and is rethrown on
/// the calling one.
void run_tasks(std::size_t count, std::size_t threads,
               const std::function<TaskRunner()>& make_runner,
               const std::function<void(double)>& progress);

}  // namespace robreg
