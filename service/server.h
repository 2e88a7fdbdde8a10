#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "service/metrics.h"
#include "service/runtime.h"

namespace quern::service {

// The gRPC server: every Quern service, with standard health and reflection.
class Server {
 public:
  // `address` is HOST:PORT, where port 0 picks a free one, or unix:PATH. The runtime and the
  // metrics outlive the server.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const std::string& address, Runtime& runtime,
                                                       Metrics& metrics);
  virtual ~Server() = default;

  // 0 for a Unix socket.
  virtual int port() const = 0;

  // Reports NOT_SERVING, refuses new calls, and returns when the others have ended. Those that
  // take longer than `grace` are stopped.
  virtual void Shutdown(absl::Duration grace) = 0;
};

}  // namespace quern::service
