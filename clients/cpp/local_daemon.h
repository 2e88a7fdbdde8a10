// Starts a private quernd as a child process.

#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace quern::client {

// A quernd of this process's own, on a Unix socket that only its user can reach. It stops when this
// object is destroyed, or when the process ends in any way.
class LocalDaemon {
 public:
  struct Options {
    // If empty, the quernd beside this program, or else the one on PATH.
    std::filesystem::path program = {};
    std::vector<std::string> flags = {};
  };

  // Returns when the daemon is listening.
  static absl::StatusOr<std::unique_ptr<LocalDaemon>> Start(const Options& options);

  LocalDaemon(const LocalDaemon&) = delete;
  LocalDaemon& operator=(const LocalDaemon&) = delete;
  ~LocalDaemon();

  std::string address() const { return "unix:" + (folder_ / "socket").string(); }

  // Removes the socket's file, so that nothing is left if this process is killed. Connections that
  // are open stay so.
  void RemoveSocket();

 private:
  LocalDaemon() = default;

  std::filesystem::path folder_;
  pid_t process_ = 0;
  int control_socket_ = -1;  // The daemon's standard input and output.
};

}  // namespace quern::client
