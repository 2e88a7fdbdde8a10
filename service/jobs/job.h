// A job that is not done yet: its state, and the loop that runs it to its end.

#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "service/jobs/job_store.h"
#include "service/jobs/parsed_job.h"
#include "service/runtime.h"

namespace quern::service {

// Every change of state is stored before anyone sees it, and the first to store an end wins. So a
// cancellation that races the result gives one or the other, and the same one after a crash.
// Thread-safe.
class Job {
 public:
  static constexpr int kMaxCrashes = 3;

  struct Context {
    Runtime& runtime;
    JobStore& store;
    absl::Duration checkpoint_interval;
    absl::Duration time_limit;  // On its time running, summed over restarts.
  };

  // `parsed` is what its submission left for its first start, or null.
  Job(Context context, JobRecord record, std::unique_ptr<ParsedJob> parsed)
      : context_(context), id_(record.id), record_(std::move(record)), parsed_(std::move(parsed)) {}

  // Takes that away, if the job has not started with it.
  std::unique_ptr<ParsedJob> TakeParsed();

  // With the progress so far.
  JobRecord Snapshot() const;
  bool done() const;

  // For a job that an earlier daemon left, before anything else.
  void Recover(bool caused_crash);

  // Returns when the job is done or suspended. Meanwhile it waits and tries again after a
  // transient failure: busy memory, a full disk or a missing device.
  void Execute();

  // Ends the job, unless it is done already. Fails if that cannot be stored.
  absl::Status Cancel(std::string_view message);

  // Makes Execute save a checkpoint and return, and leaves the job to the next daemon.
  void Suspend();

  // Returns early when the job is done or suspended.
  void Await(absl::Time deadline) const;

 private:
  class StoredCheckpoints;
  class StoredResources;

  absl::Status Attempt();
  FairShareKey share_key() const;
  absl::Status OnHost(absl::FunctionRef<absl::Status()> work) const;
  absl::Status OnHost(absl::FunctionRef<absl::Status()> work, StopCheck should_stop) const;
  absl::StatusOr<Placement> Place(const WorkRequest& request, const Work& work) const;
  absl::Status Compute(ParsedJob& parsed);
  absl::Status StoreResults(ParsedJob& parsed, StoredResources& resources);

  absl::Status End(const absl::Status& outcome, JobStore::Draft* results = nullptr);
  absl::Status Commit(absl::FunctionRef<void(JobRecord&)> change, JobStore::Draft* draft = nullptr);
  void Edit(absl::FunctionRef<void(v1::JobMetadata&)> change);
  void Pause(const absl::Status& cause, absl::Duration delay);
  absl::Status ShouldStop() const;
  absl::Status StopIfDone() const;
  absl::Status StopIfOutOfTime() const;

  const Context context_;
  const int64_t id_;
  int times_outgrown_ = 0;  // Only Execute uses it.
  std::mutex committing_;
  mutable std::mutex mutex_;
  JobRecord record_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<ParsedJob> parsed_ ABSL_GUARDED_BY(mutex_);
  mutable std::condition_variable stopped_;
  bool is_suspended_ ABSL_GUARDED_BY(mutex_) = false;
  // While it runs: the run, and the times of the runs before.
  const Run* run_ ABSL_GUARDED_BY(mutex_) = nullptr;
  v1::Execution earlier_execution_ ABSL_GUARDED_BY(mutex_);
  absl::Time clock_start_ ABSL_GUARDED_BY(mutex_);  // As if it had run without a break.
};

}  // namespace quern::service
