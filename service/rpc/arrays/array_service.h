// The handlers of ArrayService: array algorithms, such as sorts and scans.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeArrayService(Daemon daemon);

}  // namespace quern::service
