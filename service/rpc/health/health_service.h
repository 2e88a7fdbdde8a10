// The handlers of the standard service grpc.health.v1.Health.
//
// gRPC's own implementation uses the callback API, whose threads also poll the sockets. Any call
// that one of them read would then have to wake a second thread. This one adds no threads.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeHealthService(Daemon daemon);

}  // namespace quern::service
