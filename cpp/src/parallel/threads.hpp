#pragma once

#include <cstddef>
#include <functional>

namespace robreg {

/// `workers`, or for 0 all usable cores.
std::size_t threads_for(std::size_t workers);

/// Runs `work` on up to `threads` threads, in one parallel region. Its argument is true on the
/// calling thread. It must not throw.
void run_on_threads(std::size_t threads, const std::function<void(bool)>& work);

}  // namespace robreg
