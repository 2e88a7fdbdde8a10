#include "base/host_limits.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"

namespace quern {
namespace {

namespace fs = std::filesystem;

using Fields = std::vector<std::string>;

std::vector<Fields> ReadLines(const fs::path& path, auto separator) {
  std::vector<Fields> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    lines.push_back(absl::StrSplit(line, separator));
  return lines;
}

bool Lists(std::string_view list, std::string_view item) {
  return absl::c_linear_search(absl::StrSplit(list, ','), item);
}

// The kernel writes spaces in these paths as octal escapes.
fs::path PathIn(std::string_view mount_field) {
  std::string path;
  absl::CUnescape(mount_field, &path);
  return path;
}

// The folders of the process's group for `controller`, and of its ancestors as far as they are
// mounted. Version 2 has one hierarchy for all controllers, and names none of them.
std::vector<fs::path> GroupFolders(const fs::path& root, std::string_view controller) {
  std::vector<fs::path> folders;
  const std::vector<Fields> mounts = ReadLines(root / "proc/self/mountinfo", ' ');
  for (const Fields& group : ReadLines(root / "proc/self/cgroup", absl::MaxSplits(':', 2))) {
    if (group.size() != 3 || (!group[1].empty() && !Lists(group[1], controller))) continue;
    for (const Fields& mount : mounts) {
      if (mount.size() < 10) continue;
      const std::string& type = mount[mount.size() - 3];
      if (group[1].empty() ? type != "cgroup2"
                           : type != "cgroup" || !Lists(mount.back(), controller)) {
        continue;
      }
      // In a container, what is mounted may be the group itself or one of its ancestors.
      const fs::path below = fs::path(group[2]).lexically_relative(PathIn(mount[3]));
      if (below.empty() || *below.begin() == "..") continue;
      folders.push_back(root / PathIn(mount[4]).relative_path());
      for (const fs::path& name : below) folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

// For no limit, version 2 writes "max" and version 1 writes -1 or a huge number.
void Lower(std::optional<double>& limit, double value) {
  if (value > 0) limit = std::min(limit.value_or(value), value);
}

}  // namespace

CgroupLimits CgroupLimits::Read(const fs::path& root) {
  CgroupLimits limits;
  for (const fs::path& folder : GroupFolders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (double bytes = 0; std::ifstream(folder / name) >> bytes)
        Lower(limits.memory_bytes, bytes);
    }
  }
  for (const fs::path& folder : GroupFolders(root, "cpu")) {
    double quota = 0, period = 0;
    if (std::ifstream(folder / "cpu.max") >> quota >> period ||
        (std::ifstream(folder / "cpu.cfs_quota_us") >> quota &&
         std::ifstream(folder / "cpu.cfs_period_us") >> period)) {
      Lower(limits.processors, quota / period);
    }
  }
  return limits;
}

size_t HostMemoryBytes() {
  static const auto bytes = [] {
    const auto physical = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    return static_cast<size_t>(
        std::min(physical, CgroupLimits::Read().memory_bytes.value_or(physical)));
  }();
  return bytes;
}

size_t UsableProcessors() {
  cpu_set_t allowed;
  const double count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : std::thread::hardware_concurrency();
  return static_cast<size_t>(
      std::min(count, std::ceil(CgroupLimits::Read().processors.value_or(count))));
}

}  // namespace quern
