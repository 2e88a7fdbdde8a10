// The minimal gRPC server with which `quern load` compares the daemon.

#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace quern::cli {

// A process that answers pings with gRPC and nothing else, as a baseline for the daemon's own
// cost. It ends when this is destroyed, or with its parent.
class BareEcho {
 public:
  // Forks, so it must come before any other use of gRPC. Listens on a Unix socket or on loopback.
  static absl::StatusOr<std::unique_ptr<BareEcho>> Start(bool use_unix_socket);

  BareEcho(const BareEcho&) = delete;
  BareEcho& operator=(const BareEcho&) = delete;
  ~BareEcho();

  const std::string& address() const { return address_; }

 private:
  BareEcho(pid_t process, int control_socket)
      : process_(process), control_socket_(control_socket) {}

  const pid_t process_;
  const int control_socket_;
  std::string address_;
};

}  // namespace quern::cli
