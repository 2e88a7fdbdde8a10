// The handlers of DataService: uploading, downloading and deleting resident data.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeDataService(Daemon daemon);

}  // namespace quern::service
