// Makes sure that only one process uses a state folder, and only its user can read it.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <istream>
#include <string>

#include "absl/status/status.h"

namespace quern::service {

// Creates the folder for this user alone, if it is not there, and locks it.
absl::Status CreateAndLockStateFolder(const std::filesystem::path& folder);

// Until the process ends. Refuses a network file system, where neither this lock nor SQLite's
// shared memory holds across hosts.
absl::Status LockStateFolder(const std::filesystem::path& folder);

// The name of a network or cluster file system, or nothing for any other. `magic` is from statfs.
// All FUSE file systems have the same, so theirs is looked up by device in /proc/self/mountinfo.
std::string NetworkFileSystem(uint32_t magic, dev_t device, std::istream& mountinfo);

}  // namespace quern::service
