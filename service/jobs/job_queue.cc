#include "service/jobs/job_queue.h"

#include <system_error>

#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "service/jobs/store_file.h"
#include "service/log.h"
#include "service/protos.h"

namespace quern::service {
namespace {

// Of all owners together.
constexpr size_t kMaxRunning = 1024;

}  // namespace

JobQueue::JobQueue(Runtime& runtime, Options options, std::unique_ptr<JobStore> store,
                   std::unique_ptr<CrashRecord> crash_record)
    : runtime_(runtime),
      options_(std::move(options)),
      store_(std::move(store)),
      crash_record_(std::move(crash_record)),
      lanes_(options_.running_per_lane) {}

absl::StatusOr<std::unique_ptr<JobQueue>> JobQueue::Open(Runtime& runtime, Options options) {
  std::error_code ignored;
  const bool is_new = !std::filesystem::exists(StorePath(options.folder), ignored);
  ASSIGN_OR_RETURN(auto store, JobStore::Open(options.folder, options.max_store_bytes));
  if (is_new) Log(LogSeverity::kInfo, "job store created", {{"folder", options.folder.string()}});
  ASSIGN_OR_RETURN(const std::vector<JobRecord> records, store->ListUnfinished());
  ASSIGN_OR_RETURN(auto crash_record, CrashRecord::Open(options.folder));
  std::unique_ptr<JobQueue> queue(
      new JobQueue(runtime, std::move(options), std::move(store), std::move(crash_record)));
  for (const JobRecord& record : records) {
    if (record.done()) {
      Log(LogSeverity::kError, "job damaged", {{"job", record.name}, {"identity", record.owner}});
      continue;
    }
    std::shared_ptr<Job> job = queue->MakeJob(record);
    const bool was_running = record.metadata.state() == v1::JOB_STATE_RUNNING;
    job->Recover(queue->crash_record_->Blames(record.id, was_running));
    queue->Enqueue(std::move(job));
  }
  return queue;
}

void JobQueue::Start() {
  const absl::MutexLock lock(mutex_);
  is_running_ = true;
  StartJobs();
  housekeeper_ = std::jthread([this] { KeepHouse(); });
}

void JobQueue::Stop() {
  Drivers retired;
  {
    const absl::MutexLock lock(mutex_);
    is_running_ = false;
    for (const auto& [name, job] : unfinished_) job->Suspend();
    const auto all_retired = [this] { return drivers_.empty(); };
    mutex_.Await(absl::Condition(&all_retired));
    retired.swap(retired_drivers_);
  }
  housekeeper_ = {};
}

absl::StatusOr<JobRecord> JobQueue::Add(JobRecord record, JobStore::Draft& draft) {
  const absl::MutexLock adding(adding_);
  ASSIGN_OR_RETURN(std::optional<JobRecord> earlier,
                   store_->FindByRequestId(record.owner, record.metadata.request_id()));
  if (earlier) return *std::move(earlier);
  if (const absl::MutexLock lock(mutex_);
      unfinished_counts_[record.owner] >= options_.max_unfinished) {
    return Overloaded("QUEUE_FULL",
                      absl::StrCat("the limit is ", options_.max_unfinished, " unfinished jobs"),
                      absl::Seconds(5));
  }
  RETURN_IF_ERROR(store_->Save(record, &draft));
  Enqueue(MakeJob(record));
  return record;
}

absl::StatusOr<std::optional<JobRecord>> JobQueue::Find(const std::string& name) {
  if (const std::shared_ptr<Job> job = FindUnfinished(name)) return job->Snapshot();
  ASSIGN_OR_RETURN(std::optional<JobRecord> stored, store_->FindByName(name));
  if (!stored || stored->done()) return stored;
  // It is just being added, and may even have ended since.
  const absl::MutexLock adding(adding_);
  if (const std::shared_ptr<Job> job = FindUnfinished(name)) return job->Snapshot();
  ASSIGN_OR_RETURN(stored, store_->FindByName(name));
  if (stored && !stored->done()) stored->MarkDamaged();
  return stored;
}

absl::StatusOr<JobRecord> JobQueue::Get(const Caller& caller, const std::string& name,
                                        absl::Time deadline) {
  ASSIGN_OR_RETURN(std::optional<JobRecord> record, Find(name));
  if (!record || !(caller.is_admin || caller.Owns(record->owner))) {
    return WithReason(absl::NotFoundError(absl::StrCat(
                          "there is no job ", Quote(name), "; a job is forgotten when deleted, or ",
                          absl::FormatDuration(options_.retention), " after it ends")),
                      "UNKNOWN_JOB");
  }
  const std::shared_ptr<Job> job = FindUnfinished(name);
  if (job == nullptr) return *std::move(record);
  job->Await(deadline);
  return job->Snapshot();
}

absl::Status JobQueue::Cancel(const Caller& caller, const std::string& name) {
  ASSIGN_OR_RETURN(const JobRecord record, Get(caller, name));
  const std::shared_ptr<Job> job = FindUnfinished(name);
  if (job == nullptr) return absl::OkStatus();
  const bool is_own = caller.Owns(record.owner);
  RETURN_IF_ERROR(job->Cancel(is_own ? "the job was cancelled"
                                     : absl::StrCat("the job was cancelled by the administrator ",
                                                    Quote(caller.identity))));
  Forget(*job);
  if (!is_own) {
    Log(LogSeverity::kInfo, "job cancelled by administrator",
        {{"job", name}, {"identity", caller.identity}});
  }
  return absl::OkStatus();
}

absl::Status JobQueue::Delete(const Caller& caller, const std::string& name) {
  ASSIGN_OR_RETURN(const JobRecord record, Get(caller, name));
  if (!caller.Owns(record.owner)) {
    return WithReason(absl::PermissionDeniedError("only its owner may delete a job"), "NOT_OWNER");
  }
  if (!record.done()) {
    return WithReason(absl::FailedPreconditionError(name + " is not done; cancel it first"),
                      "JOB_NOT_DONE");
  }
  if (const std::shared_ptr<Job> job = FindUnfinished(name)) Forget(*job);
  ASSIGN_OR_RETURN(const auto deleted, store_->Delete(record.id));
  NoteDeleted("job deleted", deleted);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<JobRecord>> JobQueue::List(const JobStore::Filter& filter,
                                                      size_t limit) {
  ASSIGN_OR_RETURN(std::vector<JobRecord> records, store_->List(filter, limit));
  for (JobRecord& record : records) {
    const std::shared_ptr<Job> job = FindUnfinished(record.name);
    if (job == nullptr) continue;
    // One whose state has just changed may no longer match the filter.
    JobRecord now = job->Snapshot();
    if (now.metadata.state() == record.metadata.state()) record = std::move(now);
  }
  return records;
}

void JobQueue::CacheOutput(const JobRecord& job, const std::string& handle, AnyData data) {
  runtime_.handles().Add(job.owner, handle, std::move(data)).IgnoreError();
  // If it was deleted while the output was being read, NoteDeleted may have come too soon.
  if (!store_->FindByName(job.name).value_or(std::nullopt)) {
    runtime_.handles().Delete(job.owner, handle).IgnoreError();
  }
}

JobQueue::Counts JobQueue::counts() const {
  Counts total;
  for (const auto& [owner, counts] : counts_by_owner()) {
    total.queued += counts.queued;
    total.running += counts.running;
  }
  return total;
}

std::map<std::string, JobQueue::Counts> JobQueue::counts_by_owner() const {
  const absl::MutexLock lock(mutex_);
  std::map<std::string, Counts> counts;
  for (const auto& [name, job] : unfinished_) {
    const JobRecord record = job->Snapshot();
    counts[record.owner].queued += record.metadata.state() == v1::JOB_STATE_QUEUED;
    counts[record.owner].running += record.metadata.state() == v1::JOB_STATE_RUNNING;
  }
  return counts;
}

std::shared_ptr<Job> JobQueue::MakeJob(JobRecord record) {
  return std::make_shared<Job>(
      Job::Context{runtime_, *store_, options_.checkpoint_interval, options_.time_limit},
      std::move(record));
}

JobLanes::Lane JobQueue::LaneOf(const JobRecord& record) const {
  JobLanes::Lane lane{record.owner, record.metadata.priority()};
  const auto stations = runtime_.fleet().Select(record.metadata.requested_device());
  // Jobs whose devices are missing wait for them apart, and hold up no others.
  if (!stations.ok()) return {lane.owner, lane.priority, {"missing"}};
  for (const Station* station : *stations)
    lane.cards.insert(station->card.devices.front()->info().id);
  return lane;
}

std::shared_ptr<Job> JobQueue::FindUnfinished(const std::string& name) const {
  const absl::MutexLock lock(mutex_);
  const auto job = unfinished_.find(name);
  return job == unfinished_.end() ? nullptr : job->second;
}

void JobQueue::Enqueue(std::shared_ptr<Job> job) {
  const JobRecord record = job->Snapshot();
  const absl::MutexLock lock(mutex_);
  unfinished_[record.name] = std::move(job);
  ++unfinished_counts_[record.owner];
  lanes_.Add(LaneOf(record), record.id, record.name);
  StartJobs();
}

void JobQueue::Forget(const Job& job) {
  const JobRecord record = job.Snapshot();
  const absl::MutexLock lock(mutex_);
  unfinished_counts_[record.owner] -= unfinished_.erase(record.name);
  lanes_.Remove(LaneOf(record), record.id);
}

void JobQueue::StartJobs() {
  while (is_running_ && drivers_.size() < kMaxRunning) {
    const std::optional<JobLanes::Turn> turn = lanes_.StartNext();
    if (!turn) return;
    const std::shared_ptr<Job> job = unfinished_.at(turn->job);
    const auto driver = drivers_.emplace(drivers_.end());
    try {
      *driver = std::jthread([this, job, lane = turn->lane, driver] { Drive(*job, lane, driver); });
    } catch (const std::system_error&) {
      // There are no more threads for now. The housekeeper tries again.
      drivers_.erase(driver);
      lanes_.Finish(turn->lane);
      lanes_.Add(turn->lane, job->Snapshot().id, turn->job);
      return;
    }
  }
}

void JobQueue::Drive(Job& job, const JobLanes::Lane& lane, Drivers::iterator driver) {
  job.Drive();
  if (job.done()) Forget(job);
  Drivers earlier;
  const absl::MutexLock lock(mutex_);
  lanes_.Finish(lane);
  // A thread cannot join itself, so each joins those that ended before it.
  earlier.swap(retired_drivers_);
  retired_drivers_.splice(retired_drivers_.end(), drivers_, driver);
  StartJobs();
}

void JobQueue::NoteDeleted(std::string_view event, const std::vector<JobStore::DeletedJob>& jobs) {
  for (const JobStore::DeletedJob& job : jobs) {
    for (std::string_view key : job.item_keys) {
      if (!absl::ConsumePrefix(&key, JobStore::kKept)) continue;
      runtime_.handles().Delete(job.owner, std::string(key)).IgnoreError();
    }
    Log(LogSeverity::kInfo, event, {{"job", job.name}, {"identity", job.owner}});
  }
  const absl::MutexLock lock(mutex_);
  has_garbage_ |= !jobs.empty();
}

void JobQueue::KeepHouse() {
  const auto has_work = [this] { return !is_running_ || has_garbage_; };
  const auto should_stop = [&] {
    const absl::MutexLock lock(mutex_);
    return is_running_ ? absl::OkStatus() : ShuttingDown();
  };
  absl::Status last;
  while (should_stop().ok()) {
    crash_record_->Refresh();
    const auto expired = store_->DeleteEndedBefore(absl::Now() - options_.retention);
    if (expired.ok()) NoteDeleted("job expired", *expired);
    absl::Status status = expired.status();
    status.Update(store_->Sweep(should_stop));
    if (std::exchange(last, status).ok() && !status.ok() && should_stop().ok()) {
      Log(IsDaemonsFault(status) ? LogSeverity::kError : LogSeverity::kWarning,
          "job store not tidied", {{"error", status.message()}});
    }
    const absl::MutexLock lock(mutex_);
    mutex_.AwaitWithTimeout(absl::Condition(&has_work), absl::Seconds(1));
    has_garbage_ = false;
    StartJobs();
  }
}

}  // namespace quern::service
