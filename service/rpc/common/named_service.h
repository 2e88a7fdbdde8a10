// What each folder of service/rpc gives to the server.

#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <string>

namespace quern::service {

struct NamedService {
  std::string name;  // With its package, as reflection lists it.
  std::unique_ptr<grpc::Service> handlers;
};

}  // namespace quern::service
