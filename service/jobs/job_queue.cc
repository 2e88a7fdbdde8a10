#include "service/jobs/job_queue.h"

#include <system_error>

#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "service/common_messages.h"
#include "service/jobs/store_file.h"
#include "service/log.h"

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
      waiting_(options_.running_per_device) {}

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
    const std::shared_ptr<Job> job = queue->MakeJob(record);
    const bool was_running = record.metadata.state() == v1::JOB_STATE_RUNNING;
    job->Recover(queue->crash_record_->Blames(record.id, was_running));
    queue->Enqueue(job);
  }
  return queue;
}

void JobQueue::Start() {
  const std::scoped_lock lock(mutex_);
  is_running_ = true;
  StartJobs();
  maintenance_thread_ = std::jthread([this] { Maintain(); });
}

void JobQueue::Stop() {
  Threads ended;
  {
    std::unique_lock lock(mutex_);
    is_running_ = false;
    changed_.notify_all();
    for (const auto& [name, job] : unfinished_) job->Suspend();
    changed_.wait(lock, [this] { return threads_.empty(); });
    ended.swap(ended_threads_);
  }
  maintenance_thread_ = {};
}

absl::StatusOr<JobRecord> JobQueue::Add(JobRecord record, JobStore::Draft& draft,
                                        std::unique_ptr<ParsedJob>& parsed) {
  const std::scoped_lock adding(adding_);
  ASSIGN_OR_RETURN(std::optional<JobRecord> earlier,
                   store_->FindByRequestId(record.owner, record.metadata.request_id()));
  if (earlier) return *std::move(earlier);
  if (const std::scoped_lock lock(mutex_);
      unfinished_counts_[record.owner] >= options_.max_unfinished) {
    return Overloaded("QUEUE_FULL",
                      absl::StrCat("the limit is ", options_.max_unfinished, " unfinished jobs"),
                      absl::Seconds(5));
  }
  RETURN_IF_ERROR(store_->Save(record, &draft));
  Enqueue(MakeJob(record, std::move(parsed)));
  return record;
}

absl::StatusOr<std::optional<JobRecord>> JobQueue::Find(const std::string& name) {
  if (const std::shared_ptr<Job> job = FindUnfinished(name)) return job->Snapshot();
  ASSIGN_OR_RETURN(std::optional<JobRecord> stored, store_->FindByName(name));
  if (!stored || stored->done()) return stored;
  // It is just being added, and may even have ended since.
  const std::scoped_lock adding(adding_);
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
  const std::scoped_lock lock(mutex_);
  std::map<std::string, Counts> counts;
  for (const auto& [name, job] : unfinished_) {
    const JobRecord record = job->Snapshot();
    counts[record.owner].queued += record.metadata.state() == v1::JOB_STATE_QUEUED;
    counts[record.owner].running += record.metadata.state() == v1::JOB_STATE_RUNNING;
  }
  return counts;
}

std::shared_ptr<Job> JobQueue::MakeJob(JobRecord record, std::unique_ptr<ParsedJob> parsed) {
  return std::make_shared<Job>(
      Job::Context{runtime_, *store_, options_.checkpoint_interval, options_.time_limit},
      std::move(record), std::move(parsed));
}

WaitingJobs::Group JobQueue::GroupOf(const JobRecord& record) const {
  WaitingJobs::Group group{record.owner, record.metadata.priority()};
  const auto devices = runtime_.device_pool().Select(record.metadata.requested_device());
  // Jobs whose devices are missing wait for them apart, and hold up no others.
  if (!devices.ok()) return {group.owner, group.priority, {"missing"}};
  for (const ScheduledDevice* scheduled : *devices)
    group.physical_devices.insert(scheduled->physical.devices.front()->info().id);
  return group;
}

std::shared_ptr<Job> JobQueue::FindUnfinished(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto job = unfinished_.find(name);
  return job == unfinished_.end() ? nullptr : job->second;
}

void JobQueue::Enqueue(const std::shared_ptr<Job>& job) {
  const JobRecord record = job->Snapshot();
  const WaitingJobs::Group group = GroupOf(record);
  std::unique_ptr<ParsedJob> dropped;  // Freed once the lock is released.
  const std::scoped_lock lock(mutex_);
  unfinished_[record.name] = job;
  ++unfinished_counts_[record.owner];
  waiting_.Add(group, record.id, record.name);
  StartJobs();
  if (waiting_.Contains(group, record.id)) dropped = job->TakeParsed();
}

void JobQueue::Forget(const Job& job) {
  const JobRecord record = job.Snapshot();
  const std::scoped_lock lock(mutex_);
  unfinished_counts_[record.owner] -= unfinished_.erase(record.name);
  waiting_.Remove(GroupOf(record), record.id);
}

void JobQueue::StartJobs() {
  while (is_running_ && threads_.size() < kMaxRunning) {
    const std::optional<WaitingJobs::StartedJob> started = waiting_.StartNext();
    if (!started) return;
    const std::shared_ptr<Job> job = unfinished_.at(started->job);
    const auto thread = threads_.emplace(threads_.end());
    try {
      *thread = std::jthread(
          [this, job, group = started->group, thread] { Execute(*job, group, thread); });
    } catch (const std::system_error&) {
      // There are no more threads for now. The maintenance thread tries again.
      threads_.erase(thread);
      waiting_.Finish(started->group);
      waiting_.Add(started->group, job->Snapshot().id, started->job);
      return;
    }
  }
}

void JobQueue::Execute(Job& job, const WaitingJobs::Group& group, Threads::iterator thread) {
  job.Execute();
  if (job.done()) Forget(job);
  Threads earlier;
  const std::scoped_lock lock(mutex_);
  waiting_.Finish(group);
  // A thread cannot join itself, so each joins those that ended before it.
  earlier.swap(ended_threads_);
  ended_threads_.splice(ended_threads_.end(), threads_, thread);
  if (!is_running_) changed_.notify_all();
  StartJobs();
}

void JobQueue::NoteDeleted(std::string_view event, const std::vector<JobStore::DeletedJob>& jobs) {
  for (const JobStore::DeletedJob& job : jobs) {
    for (std::string_view key : job.item_keys) {
      if (!absl::ConsumePrefix(&key, JobStore::kResultPrefix)) continue;
      runtime_.handles().Delete(job.owner, std::string(key)).IgnoreError();
    }
    Log(LogSeverity::kInfo, event, {{"job", job.name}, {"identity", job.owner}});
  }
  const std::scoped_lock lock(mutex_);
  has_garbage_ |= !jobs.empty();
  if (has_garbage_) changed_.notify_all();
}

void JobQueue::Maintain() {
  const auto has_work = [this] { return !is_running_ || has_garbage_; };
  const auto should_stop = [&] {
    const std::scoped_lock lock(mutex_);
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
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::seconds(1), has_work);
    has_garbage_ = false;
    StartJobs();
  }
}

}  // namespace quern::service
