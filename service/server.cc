#include "service/server.h"

#include <grpcpp/grpcpp.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

constexpr size_t kMaxMessageBytes = size_t{64} << 20;
// Calls have a thread each. These are for the calls being refused, and for health checks.
constexpr size_t kSpareThreads = 512;

void Configure(grpc::ServerBuilder& builder, size_t max_calls, size_t max_queued_bytes) {
  // Otherwise a second daemon would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // A client that vanishes without closing its connection is noticed, and its calls are cancelled.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  // Clients may likewise check on the daemon.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // A message is whole before its handler can refuse it, so gRPC has to bound those on their way.
  builder.SetResourceQuota(grpc::ResourceQuota()
                               .SetMaxThreads(max_calls + kSpareThreads)
                               .Resize(std::max(max_queued_bytes, 4 * kMaxMessageBytes)));
}

}  // namespace

Server::Server(Runtime& runtime) : runtime_(runtime) {}

Server::~Server() = default;

absl::StatusOr<std::unique_ptr<Server>> Server::Start(std::span<const Address> addresses,
                                                      Daemon daemon, size_t max_calls,
                                                      size_t max_queued_bytes) {
  std::unique_ptr<Server> server(new Server(daemon.runtime));
  grpc::ServerBuilder builder;
  Configure(builder, max_calls, max_queued_bytes);
  for (const ServiceFactory make :
       {MakeArrayService, MakeCollatzService, MakeDataService, MakeDeviceService,
        MakeFormulaService, MakeHealthService, MakeJobService, MakeLifeService,
        MakeLikelihoodService, MakeLikelihoodSessionService, MakeOperationsService}) {
    builder.RegisterService(server->services_.emplace_back(make(daemon)).get());
  }
  std::vector<int> ports(addresses.size());
  for (size_t i = 0; i < addresses.size(); ++i) {
    builder.AddListeningPort(addresses[i].text(), daemon.gatekeeper.credentials(), &ports[i]);
    server->addresses_.push_back(addresses[i].text());
  }
  server->server_ = builder.BuildAndStart();
  if (server->server_ == nullptr) {
    return absl::UnavailableError(absl::StrCat("cannot listen on ",
                                               absl::StrJoin(server->addresses_, " and "),
                                               "; is it a HOST:PORT or unix:PATH that is free?"));
  }
  for (size_t i = 0; i < addresses.size(); ++i) {
    server->addresses_[i] = addresses[i].WithPort(ports[i]);
  }
  return server;
}

void Server::Drain(absl::Time deadline) {
  // Callers then get a moment to start downloading their results.
  constexpr absl::Duration kTimeToCollect = absl::Milliseconds(500);
  while (runtime_.queued_bytes().used() > 0 && runtime_.queued_bytes().AwaitUnused(deadline)) {
    absl::SleepFor(std::min(kTimeToCollect, deadline - absl::Now()));
  }
  runtime_.StopCalls();
  // Long enough for callers to be told why, and for responses to leave. Idle streams last until
  // then.
  server_->Shutdown(absl::ToChronoTime(absl::Now() + absl::Seconds(1)));
}

}  // namespace quern::service
