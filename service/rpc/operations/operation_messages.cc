#include "service/rpc/operations/operation_messages.h"

#include "google/rpc/error_details.pb.h"
#include "service/jobs/job_items.h"

namespace quern::service {
namespace {

// Only the code and the reason, which also stands for the message.
google::rpc::Status Redact(const google::rpc::Status& error) {
  google::rpc::Status redacted;
  redacted.set_code(error.code());
  for (const google::protobuf::Any& detail : error.details()) {
    if (google::rpc::ErrorInfo info; detail.UnpackTo(&info)) {
      info.clear_metadata();
      redacted.set_message(info.reason());
      redacted.add_details()->PackFrom(info);
    }
  }
  return redacted;
}

}  // namespace

Operation ToProtoWithoutResponse(const Caller& caller, const JobRecord& job) {
  const bool is_own = caller.Owns(job.owner);
  v1::JobMetadata metadata = job.metadata;
  metadata.set_owner(job.owner);
  if (!is_own) metadata.clear_request_id();
  Operation operation;
  operation.set_name(job.name);
  operation.set_done(job.done());
  operation.mutable_metadata()->PackFrom(metadata);
  if (job.error.code() != 0) *operation.mutable_error() = is_own ? job.error : Redact(job.error);
  return operation;
}

absl::Status ToProto(const Caller& caller, JobStore& store, const JobRecord& job,
                     Operation& operation) {
  if (job.is_damaged) return DamagedRecord();
  operation = ToProtoWithoutResponse(caller, job);
  if (job.metadata.state() != v1::JOB_STATE_SUCCEEDED || !caller.Owns(job.owner)) {
    return absl::OkStatus();
  }
  return ReadMessage(store, job.id, ResponseKey(), *operation.mutable_response());
}

}  // namespace quern::service
