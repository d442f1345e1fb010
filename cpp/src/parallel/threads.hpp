#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace robreg {

/// `workers`, or for 0 all usable cores.
std::size_t threads_for(std::size_t workers);

/// Runs `work` on up to `threads` threads, in one parallel region. Its argument is true on the
/// calling thread. It must not throw.
void run_on_threads(std::size_t threads, const std::function<void(bool)>& work);

/// The cores' worth of time that Linux control groups grant, rounded up; the largest size_t if
/// there is no limit. `membership` is the file that lists the process's groups, and `mount` is
/// the folder of the groups.
std::size_t cpu_quota(const std::string& membership, const std::string& mount);

}  // namespace robreg
