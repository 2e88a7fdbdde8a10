// The gRPC channel and stubs behind a Client, which its users never see.

#pragma once

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "clients/cpp/client.h"
#include "google/longrunning/operations.grpc.pb.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "quern/v1/collatz.grpc.pb.h"
#include "quern/v1/data.grpc.pb.h"
#include "quern/v1/devices.grpc.pb.h"
#include "quern/v1/jobs.grpc.pb.h"
#include "quern/v1/life.grpc.pb.h"
#include "quern/v1/likelihood.grpc.pb.h"
#include "quern/v1/likelihood_session.grpc.pb.h"

namespace quern::client {

// Converts a status, and keeps its error details.
absl::Status FromGrpc(const grpc::Status& status);

struct Client::Connection {
  Connection(const std::string& address, const Credentials& credentials, bool round_robin);

  // Large transfers use several connections at once, called lanes. Lane 0 is `data`, and the others
  // open on first use.
  v1::DataService::Stub& DataLane(size_t lane);
  // Opens every lane now, for a socket whose file is about to be removed.
  absl::Status ConnectLanes();

  std::unique_ptr<LocalDaemon> daemon;
  const std::string address;
  const Credentials credentials;
  const bool round_robin;
  // An error if the token may not be sent to the address. Every call then fails with it.
  const absl::Status token_error;
  const std::string authorization;
  std::mutex lanes_mutex;
  std::map<size_t, v1::DataService::Stub> lanes ABSL_GUARDED_BY(lanes_mutex);

  const std::shared_ptr<grpc::Channel> channel;
  // For any unary method. The typed stubs are for streams and for the client's own calls.
  grpc::TemplatedGenericStub<Message, Message> generic{channel};
  v1::CollatzService::Stub collatz{channel};
  v1::DataService::Stub data{channel};
  v1::DeviceService::Stub devices{channel};
  v1::JobService::Stub jobs{channel};
  v1::LifeService::Stub life{channel};
  v1::LikelihoodService::Stub likelihood{channel};
  v1::LikelihoodSessionService::Stub sessions{channel};
  google::longrunning::Operations::Stub operations{channel};
  grpc::health::v1::Health::Stub health{channel};
};

struct Client::Context : grpc::ClientContext {
  explicit Context(const Client& client);
};

}  // namespace quern::client
