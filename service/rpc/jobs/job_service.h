// The handlers of JobService: submitting and watching jobs, and calls that report progress.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeJobService(Daemon daemon);

}  // namespace quern::service
