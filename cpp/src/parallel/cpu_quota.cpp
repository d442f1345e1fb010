#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>

#include "parallel/threads.hpp"

namespace robreg {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// Version 2 has both numbers in one file, and version 1 a file for each. No limit is "max" or -1.
std::size_t own_quota(const std::string& folder) {
  std::int64_t time = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> time >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> time;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return time > 0 && period > 0 ? static_cast<std::size_t>(1 + (time - 1) / period) : unlimited;
}

/// Every ancestor's limit binds too. In a container the root is often the only one in sight.
std::size_t inherited_quota(const std::string& root, std::string group) {
  std::size_t cores = own_quota(root);
  for (; group.starts_with('/'); group.erase(group.rfind('/'))) {
    cores = std::min(cores, own_quota(root + group));
  }
  return cores;
}

}  // namespace

std::size_t cpu_quota(const std::string& membership, const std::string& mount) {
  std::size_t cores = unlimited;
  std::ifstream lines(membership);
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, group)) {
    if (controllers.empty()) {
      cores = std::min(cores, inherited_quota(mount, group));
    } else if (("," + controllers + ",").find(",cpu,") != std::string::npos) {
      cores = std::min(cores, inherited_quota(mount + "/cpu", group));
    }
  }
  return cores;
}

}  // namespace robreg
