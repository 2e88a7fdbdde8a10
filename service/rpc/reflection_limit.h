#pragma once

#include <grpcpp/support/server_interceptor.h>

#include <cstddef>
#include <memory>

namespace quern::service {

// Bounds the streams of gRPC's reflection service. Each takes a thread and needs no token, so idle
// ones could take the threads of calls and health checks. Past `max_streams`, the one that has been
// idle longest is ended, which leaves reflection working for whoever comes next.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> MakeReflectionLimit(
    size_t max_streams);

}  // namespace quern::service
