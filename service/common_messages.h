// Converts times, errors and progress to the messages that every service uses.

#pragma once

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "google/protobuf/duration.pb.h"
#include "google/protobuf/timestamp.pb.h"
#include "google/rpc/status.pb.h"
#include "quern/v1/jobs.pb.h"
#include "service/scheduler/run.h"

namespace quern::service {

google::protobuf::Duration ToProto(absl::Duration duration);
google::protobuf::Timestamp ToProto(absl::Time time);
absl::Duration FromProto(const google::protobuf::Duration& duration);

// With an ErrorInfo, and a RetryInfo if the status has a retry delay.
google::rpc::Status ToProto(const absl::Status& status);

// Whether the operator must look into a failure. Only then is its message logged, since others may
// quote the caller's data.
bool IsDaemonsFault(const absl::Status& status);

v1::Progress ProgressOf(const Run::Report& report);

// Sets the devices and adds to the times.
void AddExecution(const Run::Report& report, v1::Execution& execution);

}  // namespace quern::service
