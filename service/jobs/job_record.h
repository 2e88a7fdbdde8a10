// A job's row in the job store.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "google/rpc/status.pb.h"
#include "quern/v1/jobs.pb.h"
#include "service/jobs/database.h"

namespace quern::service {

struct JobRecord {
  // The columns that FromRow reads.
  static std::string Columns();
  // If the row fails its checksum or contradicts itself, the result is marked as damaged.
  static JobRecord FromRow(const Database::Row& row);

  // Makes it a job that failed with DATA_LOSS, and keeps only the id, the name and the owner.
  void MarkDamaged();

  bool done() const { return metadata.state() >= v1::JOB_STATE_SUCCEEDED; }

  int64_t id = 0;  // Rises with the time of submission. 0 until it is stored.
  std::string name;
  std::string owner;
  v1::JobMetadata metadata;
  google::rpc::Status error;
  std::string work_digest;  // Empty if it has no request id, or was stored in schema version 1.
  bool is_damaged = false;
};

// What a call on a damaged job gets.
absl::Status DamagedRecord();

// For a name that may be damaged. A message's strings must be UTF-8, so other bytes are escaped.
std::string ValidText(std::string_view bytes);

}  // namespace quern::service
