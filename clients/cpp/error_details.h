// Reads the reason, the metadata and the retry delay that the daemon attaches to an error.

#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "google/rpc/status.pb.h"

namespace quern::client {

// What an error tells a program, beside its code.
struct ErrorDetails {
  // Stable, such as INVALID_TREE; see common.proto. Otherwise the name of the code.
  std::string reason;
  // Such as "line" and "column", for a place in a text.
  std::map<std::string, std::string> metadata;
  // Set for a refusal that may have passed by then.
  std::optional<absl::Duration> retry_delay;
};

ErrorDetails DetailsOf(const absl::Status& status);

// For an error inside a message, such as a job's or a session's. It keeps the details.
absl::Status FromProto(const google::rpc::Status& status);

}  // namespace quern::client
