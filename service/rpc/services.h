#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "service/rpc/call.h"

// One for each service of proto/. A handler only translates: a workload's is a Computation, which
// reads the request into an engine's terms and fills in the response.
namespace quern::service {

using ServiceFactory = std::unique_ptr<grpc::Service> (*)(Daemon);

std::unique_ptr<grpc::Service> MakeArrayService(Daemon daemon);
std::unique_ptr<grpc::Service> MakeCollatzService(Daemon daemon);
std::unique_ptr<grpc::Service> MakeDataService(Daemon daemon);
std::unique_ptr<grpc::Service> MakeDeviceService(Daemon daemon);
std::unique_ptr<grpc::Service> MakeFormulaService(Daemon daemon);
std::unique_ptr<grpc::Service> MakeHealthService(Daemon daemon);
std::unique_ptr<grpc::Service> MakeJobService(Daemon daemon);
std::unique_ptr<grpc::Service> MakeLifeService(Daemon daemon);
std::unique_ptr<grpc::Service> MakeLikelihoodService(Daemon daemon);
std::unique_ptr<grpc::Service> MakeLikelihoodSessionService(Daemon daemon);
std::unique_ptr<grpc::Service> MakeOperationsService(Daemon daemon);

}  // namespace quern::service
