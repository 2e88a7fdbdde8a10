#include "service/jobs/job_record.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "google/protobuf/util/time_util.h"
#include "google/rpc/error_details.pb.h"
#include "service/jobs/schema.h"

namespace quern::service {
namespace {

enum Column : uint8_t {
  kId,
  kName,
  kOwner,
  kRequestId,
  kState,
  kEndTime,
  kMetadata,
  kError,
  kWorkDigest,
  kPassesChecksum
};

// Damage from before a row had a checksum shows only in this way.
bool IsConsistent(const JobRecord& job, const Database::Row& row) {
  using google::protobuf::util::TimeUtil;
  const v1::JobMetadata& metadata = job.metadata;
  const v1::JobState state = metadata.state();
  const bool has_failed = state == v1::JOB_STATE_FAILED || state == v1::JOB_STATE_CANCELLED;
  for (const auto* time : {&metadata.create_time(), &metadata.start_time(), &metadata.end_time()}) {
    if (!TimeUtil::IsTimestampValid(*time)) return false;
  }
  return v1::JobState_IsValid(state) && state == row.Integer(kState) &&
         metadata.end_time().seconds() == row.Integer(kEndTime) &&
         metadata.request_id() == row.Bytes(kRequestId) && job.done() == metadata.has_end_time() &&
         has_failed == (job.error.code() != 0) && IsUtf8(job.name) && IsUtf8(job.owner);
}

}  // namespace

std::string JobRecord::Columns() {
  return absl::StrCat(
      "id, name, owner, request_id, state, end_time, metadata, error, work_digest, crc32c = ",
      kJobChecksum);
}

JobRecord JobRecord::FromRow(const Database::Row& row) {
  JobRecord job{.id = row.Integer(kId),
                .name = std::string(row.Bytes(kName)),
                .owner = std::string(row.Bytes(kOwner)),
                .work_digest = std::string(row.Bytes(kWorkDigest))};
  const bool is_whole = row.Integer(kPassesChecksum) != 0 &&
                        job.metadata.ParseFromString(row.Bytes(kMetadata)) &&
                        job.error.ParseFromString(row.Bytes(kError)) && IsConsistent(job, row);
  if (!is_whole) job.MarkDamaged();
  return job;
}

void JobRecord::MarkDamaged() {
  *this = {.id = id, .name = ValidText(name), .owner = ValidText(owner), .is_damaged = true};
  metadata.set_state(v1::JOB_STATE_FAILED);
  error.set_code(DamagedRecord().raw_code());
  error.set_message(DamagedRecord().message());
  google::rpc::ErrorInfo info;
  info.set_domain("quern");
  info.set_reason("DATA_LOSS");
  error.add_details()->PackFrom(info);
}

absl::Status DamagedRecord() { return absl::DataLossError("the job's stored record is damaged"); }

std::string ValidText(std::string_view bytes) {
  return IsUtf8(bytes) ? std::string(bytes) : absl::CHexEscape(bytes);
}

}  // namespace quern::service
