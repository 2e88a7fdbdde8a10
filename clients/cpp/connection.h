#pragma once

#include <grpcpp/grpcpp.h>

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "clients/cpp/client.h"
#include "google/longrunning/operations.grpc.pb.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "quern/v1/arrays.grpc.pb.h"
#include "quern/v1/collatz.grpc.pb.h"
#include "quern/v1/data.grpc.pb.h"
#include "quern/v1/devices.grpc.pb.h"
#include "quern/v1/formula.grpc.pb.h"
#include "quern/v1/jobs.grpc.pb.h"
#include "quern/v1/life.grpc.pb.h"
#include "quern/v1/likelihood.grpc.pb.h"
#include "quern/v1/likelihood_session.grpc.pb.h"

// The gRPC side of Client, which its users never see.
namespace quern::client {

// Keeps the details.
absl::Status FromGrpc(const grpc::Status& status);

struct Client::Connection {
  Connection(const std::string& address, const Credentials& credentials, bool round_robin);

  // Lane 0 is `data`. The others have connections of their own, which open on first use.
  v1::DataService::Stub& DataLane(size_t lane);
  // Opens them all now, for an address that is about to go.
  absl::Status ConnectLanes();

  std::unique_ptr<LocalDaemon> daemon;
  const std::string address;
  const Credentials credentials;
  const bool round_robin;
  // If the token may not go to the address, why. Every call then fails with this.
  const absl::Status refusal;
  const std::string authorization;
  absl::Mutex lanes_mutex;
  std::map<size_t, v1::DataService::Stub> lanes ABSL_GUARDED_BY(lanes_mutex);

  const std::shared_ptr<grpc::Channel> channel;
  v1::ArrayService::Stub arrays{channel};
  v1::CollatzService::Stub collatz{channel};
  v1::DataService::Stub data{channel};
  v1::DeviceService::Stub devices{channel};
  v1::FormulaService::Stub formula{channel};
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
