// How much of the machine this process may use, under a container, Slurm or systemd.

#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace quern {

// The lowest limits among the process's control groups and their ancestors, version 1 or 2.
struct CgroupLimits {
  // `root` stands for "/", under which /proc/self names the groups and where they are mounted.
  static CgroupLimits Read(const std::filesystem::path& root = "/");

  std::optional<double> memory_bytes;
  std::optional<double> processors;  // A quota of time, so perhaps a fraction.
};

// The machine's memory, or the control groups' limit if that is lower.
size_t HostMemoryBytes();

// The processors on which the process may run, or as many as its quota can keep busy if fewer.
size_t UsableProcessors();

}  // namespace quern
