// Reads and writes a job's items: its request, inputs, checkpoints and results. The keys are part
// of the stored format.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "service/collection.h"
#include "service/jobs/job_store.h"

namespace quern::service {

inline std::string RequestKey() { return "request"; }
inline std::string InputKey(const std::string& handle) { return "input/" + handle; }
inline std::string CheckpointKey(size_t part) { return absl::StrCat("checkpoint/", part); }
inline std::string ResponseKey() { return absl::StrCat(JobStore::kResultPrefix, "response"); }
inline std::string OutputKey(const std::string& handle) {
  return absl::StrCat(JobStore::kResultPrefix, handle);
}

absl::Status WriteMessage(JobStore::Draft& draft, const std::string& key,
                          const google::protobuf::Message& message, StopCheck should_stop);
absl::Status ReadMessage(JobStore& store, int64_t job, const std::string& key,
                         google::protobuf::Message& message);

absl::Status WriteData(JobStore::Draft& draft, const std::string& key,
                       const AnyCollection& collection, const AnyData& data, StopCheck should_stop);
absl::StatusOr<AnyData> ReadData(JobStore& store, int64_t job, const std::string& key,
                                 const AnyCollection& collection);

}  // namespace quern::service
