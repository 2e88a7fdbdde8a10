// Gathers each identity's calls, memory, device time and jobs for DeviceService.ListUsage.

#pragma once

#include "quern/v1/devices.pb.h"
#include "service/rpc/common/call.h"

namespace quern::service {

// What the caller is using, or for an administrator what everyone is.
void ListUsage(const Daemon& daemon, const Caller& caller, v1::ListUsageResponse& response);

}  // namespace quern::service
