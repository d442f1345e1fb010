#pragma once

#include <cstddef>
#include <functional>

namespace robreg {

/// Runs `work` on up to `threads` threads, in one parallel region. Its argument is true on the
/// calling thread. It must not throw.
void run_on_threads(std::size_t threads, const std::function<void(bool)>& work);

}  // namespace robreg
