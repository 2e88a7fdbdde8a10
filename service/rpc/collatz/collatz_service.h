// The handlers of CollatzService: ranges of Collatz numbers, and single ones.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeCollatzService(Daemon daemon);

}  // namespace quern::service
