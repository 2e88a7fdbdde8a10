// The handlers of google.longrunning.Operations: listing, awaiting, cancelling and deleting jobs.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeOperationsService(Daemon daemon);

}  // namespace quern::service
