#include "service/server.h"

#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

constexpr int kMaxMessageBytes = 64 << 20;
// Calls have a thread each. Past this many, gRPC itself refuses with RESOURCE_EXHAUSTED.
constexpr int kMaxThreads = 1024;

class GrpcServer final : public Server {
 public:
  GrpcServer(const std::string& address, Runtime& runtime, Metrics& metrics) : runtime_(runtime) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port_);
    // Otherwise a second daemon would silently share the port.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    // A client that vanishes without closing its connection is noticed, and its calls are
    // cancelled.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
    for (const ServiceFactory make : {MakeCollatzService, MakeDataService, MakeDeviceService,
                                      MakeFormulaService, MakeLifeService, MakeLikelihoodService}) {
      builder.RegisterService(services_.emplace_back(make({runtime, metrics})).get());
    }
    server_ = builder.BuildAndStart();
    if (address.starts_with("unix")) port_ = 0;
  }

  bool is_listening() const { return server_ != nullptr; }
  int port() const override { return port_; }

  void Shutdown(absl::Duration grace) override {
    server_->GetHealthCheckService()->Shutdown();
    // Tasks stop first, so that their callers are told why before connections close.
    const absl::Time deadline = absl::Now() + grace;
    runtime_.StopTasksAt(deadline);
    server_->Shutdown(absl::ToChronoTime(deadline + absl::Seconds(1)));
  }

 private:
  Runtime& runtime_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const std::string& address, Runtime& runtime,
                                                      Metrics& metrics) {
  auto server = std::make_unique<GrpcServer>(address, runtime, metrics);
  if (server->is_listening()) return server;
  return absl::UnavailableError(
      absl::StrCat("cannot listen on ", address, "; is it a HOST:PORT or unix:PATH that is free?"));
}

}  // namespace quern::service
