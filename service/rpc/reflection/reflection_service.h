// The handlers of gRPC's reflection service, by which grpcurl learns the protos from the daemon.
//
// Reflection needs no token. gRPC's own implementation would let anyone have a request of any size
// decoded, or take every thread with idle streams. This one refuses all but small requests, and
// past a limit on streams it ends the one that has been idle longest.

#pragma once

#include <string>
#include <vector>

#include "service/rpc/common/named_service.h"

namespace quern::service {

// One for each version of the protocol. They list `other_services` and themselves.
std::vector<NamedService> MakeReflectionServices(std::vector<std::string> other_services);

}  // namespace quern::service
