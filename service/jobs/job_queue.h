#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "service/jobs/crash_record.h"
#include "service/jobs/job.h"

namespace quern::service {

// The jobs of one state folder, and the threads that drive them.
//
// Jobs wait in lanes, one for each owner, priority and requested device. Every lane runs its oldest
// few, which then share the devices as calls do. So nobody waits behind another's endless jobs, and
// an urgent job never waits behind ordinary ones. Thread-safe.
class JobQueue {
 public:
  struct Options {
    std::filesystem::path folder;
    size_t running_per_lane = 4;
    size_t max_unfinished = 10'000;  // For each owner.
    uint64_t max_store_bytes = uint64_t{64} << 30;
    absl::Duration retention = absl::Hours(24 * 30);
    absl::Duration checkpoint_interval = absl::Seconds(10);
  };

  struct Counts {
    size_t queued = 0;
    size_t running = 0;
  };

  // Takes up what an earlier daemon left. No other process may be using the folder.
  static absl::StatusOr<std::unique_ptr<JobQueue>> Open(Runtime& runtime, Options options);
  ~JobQueue() { Stop(); }

  // Jobs run only between these. Stop returns when they have saved their checkpoints.
  void Start();
  void Stop();

  JobStore& store() { return *store_; }

  // Durably adds a job with the draft's items, or returns the one that has its owner and request
  // id.
  absl::StatusOr<JobRecord> Add(JobRecord record, JobStore::Draft& draft);

  // For these, another owner's job is as unknown as one that never was. Get waits for the job to be
  // done, but not past `deadline` or Stop.
  absl::StatusOr<JobRecord> Get(const std::string& owner, const std::string& name,
                                absl::Time deadline = absl::InfinitePast());
  absl::Status Cancel(const std::string& owner, const std::string& name);
  absl::Status Delete(const std::string& owner, const std::string& name);
  absl::StatusOr<std::vector<JobRecord>> List(const std::string& owner, JobStore::Filter filter,
                                              size_t limit);

  Counts counts() const;

 private:
  struct Lane {
    std::deque<std::shared_ptr<Job>> waiting;
    size_t drivers = 0;
  };

  using LaneKey = std::tuple<std::string, v1::Priority, std::string>;
  using JobsByName = std::map<std::string, std::shared_ptr<Job>>;

  JobQueue(Runtime& runtime, Options options, std::unique_ptr<JobStore> store,
           std::unique_ptr<CrashRecord> crash_record);

  std::shared_ptr<Job> MakeJob(JobRecord record);
  std::shared_ptr<Job> FindUnfinished(const std::string& owner, const std::string& name) const;
  void Enqueue(std::shared_ptr<Job> job);
  void Forget(const Job& job);
  void AddDrivers(const LaneKey& key, Lane& lane) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::shared_ptr<Job> NextJob(const LaneKey& key, std::list<std::jthread>::iterator driver);
  void KeepHouse();

  Runtime& runtime_;
  const Options options_;
  const std::unique_ptr<JobStore> store_;
  const std::unique_ptr<CrashRecord> crash_record_;

  // Held from storing a new job until it is in unfinished_.
  absl::Mutex adding_;
  mutable absl::Mutex mutex_;
  bool is_running_ ABSL_GUARDED_BY(mutex_) = false;
  std::map<std::string, JobsByName> unfinished_ ABSL_GUARDED_BY(mutex_);  // By owner.
  std::map<LaneKey, Lane> lanes_ ABSL_GUARDED_BY(mutex_);
  std::list<std::jthread> drivers_ ABSL_GUARDED_BY(mutex_);
  std::list<std::jthread> retired_drivers_ ABSL_GUARDED_BY(mutex_);
  std::jthread housekeeper_;
};

}  // namespace quern::service
