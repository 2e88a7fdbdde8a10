#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "service/access/address.h"
#include "service/rpc/call.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace quern::service {

// The gRPC server: every Quern service, with standard health and reflection.
class Server {
 public:
  // Port 0 picks a free one. What `daemon` refers to outlives the server. The server holds the
  // engines, so jobs must stop before it is destroyed.
  static absl::StatusOr<std::unique_ptr<Server>> Start(std::span<const Address> addresses,
                                                       Daemon daemon, size_t max_calls,
                                                       size_t max_queued_bytes);
  ~Server();

  // With the ports that were picked.
  const std::vector<std::string>& addresses() const { return addresses_; }

  // For a runtime that is draining. Returns when every call has ended, and stops those that are not
  // done by `deadline`.
  void Drain(absl::Time deadline);

 private:
  explicit Server(Runtime& runtime);

  Runtime& runtime_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::vector<std::string> addresses_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace quern::service
