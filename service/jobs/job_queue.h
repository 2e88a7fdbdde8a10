// The jobs of one state folder: adds, finds, cancels and deletes them, and starts those that have
// room.

#pragma once

#include <condition_variable>
#include <cstddef>
#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "service/access/caller.h"
#include "service/jobs/crash_record.h"
#include "service/jobs/job.h"
#include "service/jobs/waiting_jobs.h"

namespace quern::service {

// Each running job has a thread, and shares the devices as calls do. Thread-safe.
class JobQueue {
 public:
  struct Options {
    std::filesystem::path folder;
    size_t running_per_device = 4;
    size_t max_unfinished = 10'000;  // For each owner.
    uint64_t max_store_bytes = uint64_t{64} << 30;
    absl::Duration retention = absl::Hours(24 * 30);
    absl::Duration checkpoint_interval = absl::Seconds(10);
    absl::Duration time_limit = absl::InfiniteDuration();
  };

  struct Counts {
    size_t queued = 0;
    size_t running = 0;
  };

  // Recovers the jobs that an earlier daemon left unfinished. No other process may be using the
  // folder.
  static absl::StatusOr<std::unique_ptr<JobQueue>> Open(Runtime& runtime, Options options);
  ~JobQueue() { Stop(); }

  // Jobs run only between these. Stop returns when they have saved their checkpoints.
  void Start();
  void Stop();

  JobStore& store() { return *store_; }

  // Durably adds a job with the draft's items, or returns the one that has its owner and request
  // id. Only an added job takes `parsed`.
  absl::StatusOr<JobRecord> Add(JobRecord record, JobStore::Draft& draft,
                                std::unique_ptr<ParsedJob>& parsed);

  // For these, another owner's job is as unknown as one that never was, except that an
  // administrator may get and cancel it. Get waits for the job to be done, but not past `deadline`
  // or Stop.
  absl::StatusOr<JobRecord> Get(const Caller& caller, const std::string& name,
                                absl::Time deadline = absl::InfinitePast());
  absl::Status Cancel(const Caller& caller, const std::string& name);
  absl::Status Delete(const Caller& caller, const std::string& name);

  absl::StatusOr<std::vector<JobRecord>> List(const JobStore::Filter& filter, size_t limit);

  // Keeps a job's output among its owner's handles if there is room, so that the next use is quick.
  // It goes when the job does.
  void CacheOutput(const JobRecord& job, const std::string& handle, AnyData data);

  Counts counts() const;
  std::map<std::string, Counts> counts_by_owner() const;

 private:
  using Threads = std::list<std::jthread>;

  JobQueue(Runtime& runtime, Options options, std::unique_ptr<JobStore> store,
           std::unique_ptr<CrashRecord> crash_record);

  std::shared_ptr<Job> MakeJob(JobRecord record, std::unique_ptr<ParsedJob> parsed = nullptr);
  WaitingJobs::Group GroupOf(const JobRecord& record) const;
  std::shared_ptr<Job> FindUnfinished(const std::string& name) const;
  absl::StatusOr<std::optional<JobRecord>> Find(const std::string& name);
  void Enqueue(const std::shared_ptr<Job>& job);
  void Forget(const Job& job);
  void StartJobs() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Execute(Job& job, const WaitingJobs::Group& group, Threads::iterator thread);
  void NoteDeleted(std::string_view event, const std::vector<JobStore::DeletedJob>& jobs);
  void Maintain();

  Runtime& runtime_;
  const Options options_;
  const std::unique_ptr<JobStore> store_;
  const std::unique_ptr<CrashRecord> crash_record_;

  // Held from storing a new job until it is in unfinished_.
  std::mutex adding_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;  // Of `is_running_`, `has_garbage_` or `threads_`.
  bool is_running_ ABSL_GUARDED_BY(mutex_) = false;
  bool has_garbage_ ABSL_GUARDED_BY(mutex_) = false;
  std::map<std::string, std::shared_ptr<Job>> unfinished_ ABSL_GUARDED_BY(mutex_);  // By name.
  std::map<std::string, size_t> unfinished_counts_ ABSL_GUARDED_BY(mutex_);         // By owner.
  WaitingJobs waiting_ ABSL_GUARDED_BY(mutex_);
  Threads threads_ ABSL_GUARDED_BY(mutex_);
  Threads ended_threads_ ABSL_GUARDED_BY(mutex_);
  std::jthread maintenance_thread_;
};

}  // namespace quern::service
