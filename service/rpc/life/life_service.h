// The handlers of LifeService: stepping boards of cellular automata.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeLifeService(Daemon daemon);

}  // namespace quern::service
