// The handlers of LikelihoodSessionService: the stateful stream behind Quern's BEAGLE library.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeLikelihoodSessionService(Daemon daemon);

}  // namespace quern::service
