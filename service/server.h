// The gRPC server: every Quern service, with standard health and reflection.

#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "service/access/acceptor.h"
#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace grpc {
class Server;
}  // namespace grpc

namespace quern::service {

// Sets how gRPC polls, which also decides how it names connections. Must come before any use of it.
void PrepareGrpc();

class Server {
 public:
  // What `daemon` refers to outlives the server. The server holds the
  // engines, so jobs must stop before it is destroyed.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      std::vector<std::unique_ptr<Listener>> listeners, Daemon daemon, size_t max_calls,
      size_t max_queued_bytes);
  ~Server();

  // For a runtime that is draining. Returns when every call has ended, and stops those that are not
  // done by `deadline`.
  void Drain(absl::Time deadline);

 private:
  explicit Server(Runtime& runtime);

  Runtime& runtime_;
  std::vector<NamedService> services_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace quern::service
