// The handlers of DeviceService: the list of devices, usage by identity, and pings.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeDeviceService(Daemon daemon);

}  // namespace quern::service
