// For tests: a job store of 8 MiB in a folder of its own.

#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/errors.h"
#include "base/status_macros.h"
#include "base/testing.h"
#include "service/jobs/job_store.h"

namespace quern::service {

class StoreFixture : public testing::Test {
 protected:
  using Kind = JobStore::Draft::Kind;

  StoreFixture() {
    std::filesystem::remove_all(folder);
    std::filesystem::create_directories(folder);
    Reopen();
  }

  absl::StatusOr<std::unique_ptr<JobStore>> Open() const { return JobStore::Open(folder, 8 << 20); }

  void Reopen() {
    store.reset();
    store = Unwrap(Open());
  }

  static absl::Status Write(JobStore::Draft& draft, const std::string& key,
                            const std::string& bytes) {
    const auto write = [&](ArchiveWriter& to) { return to.PutArray(bytes), absl::OkStatus(); };
    return draft.Write(key, write, absl::OkStatus);
  }

  absl::Status Save(JobRecord& job, const std::string& key, const std::string& bytes) {
    const Kind kind = job.id == 0 ? Kind::kNewJob : job.done() ? Kind::kResults : Kind::kCheckpoint;
    JobStore::Draft draft(*store, job.owner, kind);
    RETURN_IF_ERROR(Write(draft, key, bytes));
    return store->Save(job, &draft);
  }

  absl::StatusOr<std::string> Read(const JobRecord& job, const std::string& key) {
    std::string bytes;
    RETURN_IF_ERROR(store->Read(job.id, key, [&](ArchiveReader& from) {
      return bytes = from.GetArray(), absl::OkStatus();
    }));
    return bytes;
  }

  static void End(JobRecord& job, int64_t time) {
    job.metadata.set_state(v1::JOB_STATE_SUCCEEDED);
    job.metadata.mutable_end_time()->set_seconds(time);
  }

  void Tamper(const char* sql) const { Unwrap(Unwrap(Database::Open(file)).RunScript(sql)); }

  const std::filesystem::path folder = testing::TempDir() + "store";
  const std::filesystem::path file = folder / "jobs.sqlite";
  std::unique_ptr<JobStore> store;
};

}  // namespace quern::service
