#include "service/jobs/job_queue.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "service/log.h"

namespace quern::service {
namespace {

// Of all lanes together. Past this, a lane waits until another has no more jobs.
constexpr size_t kMaxDrivers = 1024;

auto LaneOf(const JobRecord& record) {
  return std::tuple(record.owner, record.metadata.priority(), record.metadata.requested_device());
}

}  // namespace

JobQueue::JobQueue(Runtime& runtime, Options options, std::unique_ptr<JobStore> store,
                   std::unique_ptr<CrashRecord> crash_record)
    : runtime_(runtime),
      options_(std::move(options)),
      store_(std::move(store)),
      crash_record_(std::move(crash_record)) {}

absl::StatusOr<std::unique_ptr<JobQueue>> JobQueue::Open(Runtime& runtime, Options options) {
  ASSIGN_OR_RETURN(auto store, JobStore::Open(options.folder, options.max_store_bytes));
  ASSIGN_OR_RETURN(const std::vector<JobRecord> records, store->ListUnfinished());
  ASSIGN_OR_RETURN(auto crash_record, CrashRecord::Open(options.folder));
  std::unique_ptr<JobQueue> queue(
      new JobQueue(runtime, std::move(options), std::move(store), std::move(crash_record)));
  for (const JobRecord& record : records) {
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
  for (auto& [key, lane] : lanes_) AddDrivers(key, lane);
  housekeeper_ = std::jthread([this] { KeepHouse(); });
}

void JobQueue::Stop() {
  std::list<std::jthread> retired;
  {
    const absl::MutexLock lock(mutex_);
    is_running_ = false;
    for (const auto& [owner, jobs] : unfinished_) {
      for (const auto& [name, job] : jobs) job->Suspend();
    }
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
      unfinished_[record.owner].size() >= options_.max_unfinished) {
    return Overloaded("QUEUE_FULL",
                      absl::StrCat("the limit is ", options_.max_unfinished, " unfinished jobs"),
                      absl::Seconds(5));
  }
  RETURN_IF_ERROR(store_->Save(record, &draft));
  Enqueue(MakeJob(record));
  return record;
}

absl::StatusOr<JobRecord> JobQueue::Get(const std::string& owner, const std::string& name,
                                        absl::Time deadline) {
  std::shared_ptr<Job> job = FindUnfinished(owner, name);
  if (job == nullptr) {
    ASSIGN_OR_RETURN(std::optional<JobRecord> stored, store_->FindByName(owner, name));
    if (!stored) {
      return WithReason(
          absl::NotFoundError(absl::StrCat(
              "there is no job ", Quote(name), "; a job is forgotten when deleted, or ",
              absl::FormatDuration(options_.retention), " after it ends")),
          "UNKNOWN_JOB");
    }
    if (stored->done()) return *std::move(stored);
    // It is just being added.
    adding_.lock();
    adding_.unlock();
    return Get(owner, name, deadline);
  }
  job->Await(deadline);
  return job->Snapshot();
}

absl::Status JobQueue::Cancel(const std::string& owner, const std::string& name) {
  RETURN_IF_ERROR(Get(owner, name).status());
  if (const std::shared_ptr<Job> job = FindUnfinished(owner, name)) {
    RETURN_IF_ERROR(job->Cancel());
    Forget(*job);
  }
  return absl::OkStatus();
}

absl::Status JobQueue::Delete(const std::string& owner, const std::string& name) {
  ASSIGN_OR_RETURN(const JobRecord record, Get(owner, name));
  if (!record.done()) {
    return WithReason(absl::FailedPreconditionError(name + " is not done; cancel it first"),
                      "JOB_NOT_DONE");
  }
  if (const std::shared_ptr<Job> job = FindUnfinished(owner, name)) Forget(*job);
  return store_->Delete(record.id);
}

absl::StatusOr<std::vector<JobRecord>> JobQueue::List(const std::string& owner,
                                                      JobStore::Filter filter, size_t limit) {
  ASSIGN_OR_RETURN(std::vector<JobRecord> records, store_->List(owner, filter, limit));
  for (JobRecord& record : records) {
    const std::shared_ptr<Job> job = FindUnfinished(owner, record.name);
    if (job == nullptr) continue;
    // One whose state has just changed may no longer match the filter.
    JobRecord now = job->Snapshot();
    if (now.metadata.state() == record.metadata.state()) record = std::move(now);
  }
  return records;
}

JobQueue::Counts JobQueue::counts() const {
  const absl::MutexLock lock(mutex_);
  Counts counts;
  for (const auto& [owner, jobs] : unfinished_) {
    for (const auto& [name, job] : jobs) {
      const v1::JobState state = job->Snapshot().metadata.state();
      counts.queued += state == v1::JOB_STATE_QUEUED;
      counts.running += state == v1::JOB_STATE_RUNNING;
    }
  }
  return counts;
}

std::shared_ptr<Job> JobQueue::MakeJob(JobRecord record) {
  return std::make_shared<Job>(Job::Context{runtime_, *store_, options_.checkpoint_interval},
                               std::move(record));
}

std::shared_ptr<Job> JobQueue::FindUnfinished(const std::string& owner,
                                              const std::string& name) const {
  const absl::MutexLock lock(mutex_);
  const auto jobs = unfinished_.find(owner);
  if (jobs == unfinished_.end()) return nullptr;
  const auto job = jobs->second.find(name);
  return job == jobs->second.end() ? nullptr : job->second;
}

void JobQueue::Enqueue(std::shared_ptr<Job> job) {
  const JobRecord record = job->Snapshot();
  const absl::MutexLock lock(mutex_);
  unfinished_[record.owner][record.name] = job;
  Lane& lane = lanes_[LaneOf(record)];
  lane.waiting.push_back(std::move(job));
  AddDrivers(LaneOf(record), lane);
}

void JobQueue::Forget(const Job& job) {
  const JobRecord record = job.Snapshot();
  const absl::MutexLock lock(mutex_);
  unfinished_[record.owner].erase(record.name);
  const auto lane = lanes_.find(LaneOf(record));
  if (lane == lanes_.end() || record.metadata.has_start_time()) return;
  std::erase_if(lane->second.waiting, [&](const auto& other) { return other.get() == &job; });
}

void JobQueue::AddDrivers(const LaneKey& key, Lane& lane) {
  if (!is_running_) return;
  const size_t count = std::min({lane.waiting.size(), options_.running_per_lane - lane.drivers,
                                 kMaxDrivers - drivers_.size()});
  for (size_t added = 0; added < count; ++added, ++lane.drivers) {
    const auto driver = drivers_.emplace(drivers_.end());
    *driver = std::jthread([this, key, driver] {
      while (const std::shared_ptr<Job> job = NextJob(key, driver)) {
        job->Drive();
        if (job->done()) Forget(*job);
      }
    });
  }
}

std::shared_ptr<Job> JobQueue::NextJob(const LaneKey& key,
                                       std::list<std::jthread>::iterator driver) {
  const absl::MutexLock lock(mutex_);
  Lane& lane = lanes_.at(key);
  if (is_running_ && !lane.waiting.empty()) {
    std::shared_ptr<Job> job = std::move(lane.waiting.front());
    lane.waiting.pop_front();
    return job;
  }
  if (--lane.drivers == 0) lanes_.erase(key);
  // A thread cannot join itself.
  retired_drivers_.splice(retired_drivers_.end(), drivers_, driver);
  return nullptr;
}

void JobQueue::KeepHouse() {
  const auto has_stopped = [this] { return !is_running_; };
  const auto should_stop = [&] {
    const absl::MutexLock lock(mutex_);
    return has_stopped() ? ShuttingDown() : absl::OkStatus();
  };
  absl::Status last;
  while (should_stop().ok()) {
    crash_record_->Refresh();
    absl::Status status = store_->DeleteEndedBefore(absl::Now() - options_.retention);
    status.Update(store_->Sweep(should_stop));
    if (std::exchange(last, status).ok() && !status.ok() && should_stop().ok()) {
      Log(LogSeverity::kWarning, "job store not tidied", {{"error", status.message()}});
    }
    std::list<std::jthread> retired;
    const absl::MutexLock lock(mutex_);
    mutex_.AwaitWithTimeout(absl::Condition(&has_stopped), absl::Seconds(1));
    retired.swap(retired_drivers_);
    for (auto& [key, lane] : lanes_) AddDrivers(key, lane);
  }
}

}  // namespace quern::service
