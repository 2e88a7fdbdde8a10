// The same for the files that use gRPC.

#pragma once

#include <grpcpp/grpcpp.h>

#include "quern/v1/jobs.grpc.pb.h"
#include "tools/precompiled/common.h"
