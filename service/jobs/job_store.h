// Keeps jobs and their items (requests, inputs, checkpoints and results) in an SQLite file.

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/archive.h"
#include "kernels/task.h"
#include "service/jobs/database.h"
#include "service/jobs/disk_reserve.h"
#include "service/jobs/job_record.h"
#include "service/jobs/store_shares.h"

namespace quern::service {

// An item may have gigabytes. It is written beforehand in small transactions, which hold up nobody,
// and one durable transaction then attaches it to its job. Items whose keys start with
// kResultPrefix are results; the others go when the job is done. Thread-safe.
class JobStore {
 public:
  static constexpr std::string_view kResultPrefix = "result/";

  // Items that are written but not yet saved with a job, and are dropped if they never are.
  //
  // They must fit their owner's share of the store, or Write or Save gives JOB_STORE_FULL. Results
  // are measured only against the owner's other results, so that deleting jobs always makes room
  // for them, and they fail with no retry delay if no share could hold them.
  class Draft {
   public:
    enum class Kind { kNewJob, kCheckpoint, kResults };

    Draft(JobStore& store, std::string owner, Kind kind)
        : store_(store), owner_(std::move(owner)), kind_(kind) {}
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    absl::Status Write(const std::string& key,
                       absl::FunctionRef<absl::Status(ArchiveWriter&)> write,
                       StopCheck should_stop);

    // Of each chunk of an item that has been written.
    const std::vector<uint32_t>& ChecksumsOf(const std::string& key) const {
      return finished_.at(key).checksums;
    }

   private:
    friend class JobStore;

    struct Item {
      int64_t id = 0;
      int64_t size = 0;
      std::vector<uint32_t> checksums;
    };

    absl::Status WriteChunk(const std::string& key, Item& item, std::string_view chunk);
    // These need the lock.
    absl::Status CheckShare(int64_t bytes) const;
    absl::Status CheckDisk(int64_t bytes) const;
    void Charge(int64_t bytes);

    JobStore& store_;
    const std::string owner_;
    const Kind kind_;
    std::vector<int64_t> started_;
    std::map<std::string, Item> finished_;
    int64_t size_ = 0;
    int64_t charged_bytes_ = 0;
    // Once results have outgrown the share, the rest of them is only measured.
    absl::Status shortage_;
  };

  struct Filter {
    std::vector<std::string> owners;  // None for all.
    v1::JobState least_state = v1::JobState_MIN;
    v1::JobState greatest_state = v1::JobState_MAX;
    int64_t below_id = INT64_MAX;
  };

  struct DeletedJob {
    std::string name;
    std::string owner;
    std::vector<std::string> item_keys;
  };

  // A damaged store gives DATA_LOSS, with the ways to recover.
  static absl::StatusOr<std::unique_ptr<JobStore>> Open(const std::filesystem::path& folder,
                                                        uint64_t max_bytes);

  // Durably adds or updates the job, with the draft's items in place of any with the same keys.
  absl::Status Save(JobRecord& job, Draft* draft = nullptr);

  absl::StatusOr<bool> Has(int64_t job, const std::string& key);
  // DATA_LOSS if the item is damaged or missing, and UNKNOWN_JOB if the job has been deleted.
  absl::Status Read(int64_t job, const std::string& key,
                    absl::FunctionRef<absl::Status(ArchiveReader&)> read);

  absl::StatusOr<std::optional<JobRecord>> FindByName(std::string_view name);
  absl::StatusOr<std::optional<JobRecord>> FindByRequestId(std::string_view owner,
                                                           std::string_view request_id);
  absl::StatusOr<std::optional<JobRecord>> FindByItem(std::string_view key);

  // Newest first.
  absl::StatusOr<std::vector<JobRecord>> List(const Filter& filter, int64_t limit);
  // Of every owner, oldest first. Those that turn out to be damaged are among them.
  absl::StatusOr<std::vector<JobRecord>> ListUnfinished();

  absl::StatusOr<std::vector<DeletedJob>> Delete(int64_t job);
  // Up to a thousand at a time.
  absl::StatusOr<std::vector<DeletedJob>> DeleteEndedBefore(absl::Time time);

  // Overwrites and frees the items that no job has, until none are left or `should_stop` says so.
  absl::Status Sweep(StopCheck should_stop = absl::OkStatus);

  absl::StatusOr<int64_t> SizeInBytes();
  std::map<std::string, StoreUsage> UsageByOwner();

 private:
  // A fair lock. A waiter holds the first mutex, so a thread that writes chunk after chunk cannot
  // take the second again ahead of it.
  class Lock {
   public:
    explicit Lock(JobStore& store) {
      const std::scoped_lock place(store.next_in_line_);
      lock_ = std::unique_lock(store.mutex_);
    }

   private:
    std::unique_lock<std::mutex> lock_;
  };

  using Values = absl::Span<const Database::Value>;
  using UsageList = std::vector<std::pair<std::string, StoreUsage>>;

  JobStore(Database database, DiskReserve reserve, uint64_t max_bytes)
      : database_(std::move(database)), reserve_(std::move(reserve)), shares_(max_bytes) {}

  // These need the lock. A `condition` is on rows of jobs.
  absl::StatusOr<std::vector<JobRecord>> Select(std::string_view condition, Values values);
  absl::StatusOr<UsageList> Measure(std::string_view condition, Values values);
  absl::StatusOr<std::vector<DeletedJob>> DeleteWhere(bool is_durable, std::string_view condition,
                                                      Values values);
  absl::StatusOr<int64_t> WriteRecord(const JobRecord& job);
  absl::Status AttachItems(int64_t job, const Draft& draft);
  absl::Status Change(bool is_durable, bool is_new_job, absl::FunctionRef<absl::Status()> changes);
  absl::StatusOr<int64_t> UsedBytes();
  absl::StatusOr<bool> IsPastFileSizeLimit();
  // Each returns whether there may be more to do.
  absl::StatusOr<bool> SweepSome();
  absl::StatusOr<bool> ShrinkSome();

  std::mutex next_in_line_;
  std::mutex mutex_;
  Database database_;
  DiskReserve reserve_;
  StoreShares shares_;
  int64_t file_size_limit_ = INT64_MAX;  // As SQLite was last told it.
  std::set<int64_t> drafted_items_;
  // The space of a replaced checkpoint is kept for the next. Any other goes back to the disk.
  bool should_shrink_ = true;
  // The log has copies of pages, which may hold a deleted job's data.
  bool should_empty_log_ = true;
};

}  // namespace quern::service
