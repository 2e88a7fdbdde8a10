// Answers one request of gRPC's reflection protocol from the protos that are linked in.

#pragma once

#include <span>
#include <string>

#include "grpc/reflection/v1/reflection.pb.h"

namespace quern::service {

// `services` are the full names of those that the server has. A file comes with all that it
// imports.
grpc::reflection::v1::ServerReflectionResponse LookUpDescriptors(
    const grpc::reflection::v1::ServerReflectionRequest& request,
    std::span<const std::string> services);

}  // namespace quern::service
