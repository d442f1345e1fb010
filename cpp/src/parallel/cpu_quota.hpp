#pragma once

#include <cstddef>
#include <string>

namespace robreg {

/// The cores' worth of time that Linux control groups grant, rounded up; the largest size_t if
/// there is no limit. `membership` is the file that lists the process's groups, and `mount` is
/// the folder of the groups.
std::size_t cpu_quota(const std::string& membership, const std::string& mount);

}  // namespace robreg
