// The handlers of LikelihoodService: the likelihoods of trees.

#pragma once

#include "service/rpc/common/call.h"
#include "service/rpc/common/named_service.h"

namespace quern::service {

NamedService MakeLikelihoodService(Daemon daemon);

}  // namespace quern::service
