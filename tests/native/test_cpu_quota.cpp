/// The CPU quota, read from imitations of the kernel's files.
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <limits>
#include <map>

#include "parallel/threads.hpp"

namespace robreg {
namespace {

size_t quota_of(const std::string& membership, std::map<std::string, std::string> files) {
  const std::filesystem::path root = "imitated_cgroups";
  files["membership"] = membership;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const size_t cores = cpu_quota((root / "membership").string(), root.string());
  std::filesystem::remove_all(root);
  return cores;
}

constexpr size_t unlimited = std::numeric_limits<size_t>::max();

TEST_CASE("the CPU quota is read from control groups") {
  CHECK(quota_of("0::/", {{"cpu.max", "max 100000"}}) == unlimited);
  CHECK(quota_of("0::/", {{"cpu.max", "200000 100000"}}) == 2);
  CHECK(quota_of("0::/", {{"cpu.max", "250000 100000"}}) == 3);
  CHECK(quota_of("0::/", {{"cpu.max", "10000 100000"}}) == 1);
  CHECK(quota_of("0::/job/step", {{"job/cpu.max", "400 100"}, {"job/step/cpu.max", "800 100"}}) ==
        4);

  // Version 1 has a file for each number.
  const std::string groups = "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/";
  const auto with_time = [&](const std::string& time) {
    return quota_of(groups, {{"cpu/cpu.cfs_quota_us", time}, {"cpu/cpu.cfs_period_us", "100"}});
  };
  CHECK(with_time("300") == 3);
  CHECK(with_time("-1") == unlimited);

  CHECK(cpu_quota("absent", "absent") == unlimited);
}

}  // namespace
}  // namespace robreg
