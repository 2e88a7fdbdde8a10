// What the protos declare about the daemon's methods, read from their descriptors.

#pragma once

#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "quern/v1/jobs.pb.h"

namespace quern::client {

// The method that takes requests of this type, or null if there is none.
const google::protobuf::MethodDescriptor* FindMethod(const google::protobuf::Descriptor& request);

// The request that `work` holds, or null if it is empty.
google::protobuf::Message* MutableRequestOf(v1::Work& work);

// Whether a request may be sent again when the daemon may already have carried it out. It may not
// unless its method says so, as proto/quern/v1/idempotency.proto describes.
bool IsIdempotent(const google::protobuf::Message& request);

}  // namespace quern::client
