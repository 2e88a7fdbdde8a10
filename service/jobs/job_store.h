#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "base/archive.h"
#include "google/rpc/status.pb.h"
#include "kernels/task.h"
#include "quern/v1/jobs.pb.h"
#include "service/jobs/database.h"
#include "service/jobs/disk_reserve.h"

namespace quern::service {

struct JobRecord {
  int64_t id = 0;  // Rises with the time of submission. 0 until it is stored.
  std::string name;
  std::string owner;
  v1::JobMetadata metadata;
  google::rpc::Status error;

  bool done() const { return metadata.state() >= v1::JOB_STATE_SUCCEEDED; }
};

// Jobs and their items (requests, inputs, checkpoints and results) in an SQLite file.
//
// An item may have gigabytes. It is written beforehand in small transactions, which hold up nobody,
// and one durable transaction then attaches it to its job. Items whose keys start with kKept are
// results; the others go when the job is done. Thread-safe.
class JobStore {
 public:
  static constexpr std::string_view kKept = "result/";

  // Items that are written but not yet saved with a job, and are dropped if they never are.
  class Draft {
   public:
    // A new job must fit the store's limit. An old one may go past it.
    explicit Draft(JobStore& store, bool is_new_job = false)
        : store_(store), is_new_job_(is_new_job) {}
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    absl::Status Write(const std::string& key,
                       absl::FunctionRef<absl::Status(ArchiveWriter&)> write,
                       StopCheck should_stop);

   private:
    friend class JobStore;

    absl::Status WriteChunk(const std::string& key, int64_t& item, int64_t position,
                            std::string_view chunk);

    JobStore& store_;
    const bool is_new_job_;
    std::vector<int64_t> started_;
    std::map<std::string, int64_t> finished_;
  };

  struct Filter {
    v1::JobState least_state = v1::JobState_MIN;
    v1::JobState greatest_state = v1::JobState_MAX;
    int64_t below_id = INT64_MAX;
  };

  static absl::StatusOr<std::unique_ptr<JobStore>> Open(const std::filesystem::path& folder,
                                                        uint64_t max_bytes);

  // Durably adds or updates the job, with the draft's items in place of any with the same keys.
  absl::Status Save(JobRecord& job, const Draft* draft = nullptr);

  // NOT_FOUND if the job has no such item, and DATA_LOSS if it is damaged.
  absl::Status Read(int64_t job, const std::string& key,
                    absl::FunctionRef<absl::Status(ArchiveReader&)> read);

  absl::StatusOr<std::optional<JobRecord>> FindByName(std::string_view owner,
                                                      std::string_view name);
  absl::StatusOr<std::optional<JobRecord>> FindByRequestId(std::string_view owner,
                                                           std::string_view request_id);
  // The id of the job that has this item, or 0.
  absl::StatusOr<int64_t> FindByItem(std::string_view owner, std::string_view key);

  // Newest first.
  absl::StatusOr<std::vector<JobRecord>> List(std::string_view owner, Filter filter, int64_t limit);
  // Of every owner, oldest first.
  absl::StatusOr<std::vector<JobRecord>> ListUnfinished();

  absl::Status Delete(int64_t job);
  absl::Status DeleteEndedBefore(absl::Time time);

  // Frees the space of items that no job has, until none are left or `should_stop` says so.
  absl::Status Sweep(StopCheck should_stop = absl::OkStatus);

  absl::StatusOr<int64_t> SizeInBytes();

 private:
  class Lock;

  JobStore(Database database, DiskReserve reserve, uint64_t max_bytes)
      : database_(std::move(database)), reserve_(std::move(reserve)), max_bytes_(max_bytes) {}

  // These need the lock.
  absl::StatusOr<std::vector<JobRecord>> Select(std::string_view condition,
                                                absl::Span<const Database::Value> values);
  absl::Status Change(bool is_durable, bool is_new_job, absl::FunctionRef<absl::Status()> changes);
  absl::StatusOr<int64_t> UsedBytes();
  // Each returns whether there may be more to do.
  absl::StatusOr<bool> SweepSome();
  absl::StatusOr<bool> ShrinkSome();

  absl::Mutex next_in_line_;
  absl::Mutex mutex_;
  Database database_;
  DiskReserve reserve_;
  const uint64_t max_bytes_;
  std::set<int64_t> drafted_items_;
  // The space of a replaced checkpoint is kept for the next. Any other goes back to the disk.
  bool should_shrink_ = true;
};

}  // namespace quern::service
