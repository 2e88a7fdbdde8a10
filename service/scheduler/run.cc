#include "service/scheduler/run.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "absl/strings/str_format.h"
#include "base/errors.h"

namespace quern::service {
namespace {

// A checkpoint comes after at least this many times its own duration of work.
constexpr int kWorkPerCheckpoint = 50;
constexpr double kLikelyStoredBytesPerSecond = 100e6;

// Unlike absl::Now, it is never set back.
absl::Time SteadyNow() {
  return absl::UnixEpoch() + absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace

Timing& Timing::operator+=(const Timing& other) {
  queued += other.queued;
  compiling += other.compiling;
  computing += other.computing;
  return *this;
}

Run::Run(Fleet& fleet, Work& work, size_t part_count, Options options)
    : fleet_(fleet),
      work_(work),
      outline_(work.outline()),
      part_count_(part_count),
      options_(std::move(options)),
      meter_(part_count) {}

absl::StatusOr<std::unique_ptr<Run>> Run::Admit(Fleet& fleet, Work& work,
                                                const Placement& placement, Options options) {
  std::unique_ptr<Run> run(new Run(fleet, work, placement.part_count, std::move(options)));
  RETURN_IF_ERROR(run->AddWorker(placement.seats.front()));
  for (const Placement::Seat& helper : std::span(placement.seats).subspan(1)) {
    run->AddWorker(helper).IgnoreError();
  }
  return run;
}

absl::Status Run::AddWorker(const Placement::Seat& seat) {
  Card& card = seat.station->card;
  std::vector<Lease> leases(3);
  if (options_.caller) {
    ASSIGN_OR_RETURN(leases[0], card.calls.Take(*options_.caller));
  }
  ASSIGN_OR_RETURN(leases[1], card.memory.Reserve(seat.demand.device_bytes));
  ASSIGN_OR_RETURN(leases[2], fleet_.host_memory().Reserve(seat.demand.host_bytes));
  const double checkpoint_bytes = seat.demand.checkpoint_bytes / part_count_;
  workers_.push_back({*seat.station, std::move(leases),
                      absl::Seconds(checkpoint_bytes / kLikelyStoredBytesPerSecond)});
  return absl::OkStatus();
}

absl::Status Run::Execute(StopCheck should_stop) {
  const auto anyone_stops = [&] {
    RETURN_IF_ERROR(should_stop());
    return failure();
  };
  {
    std::vector<std::jthread> helpers;
    for (Worker& helper : std::span(workers_).subspan(1)) {
      helpers.emplace_back([&] { TakeParts(helper, anyone_stops); });
    }
    TakeParts(workers_.front(), anyone_stops);
  }
  return failure();
}

void Run::TakeParts(Worker& worker, StopCheck should_stop) {
  // The ticket outlasts the diagnosis, so that a task that breaks the device is the first to know.
  DeviceQueue::Ticket ticket(worker.station.card.queue, options_.claim);
  const absl::Status status = fleet_.Diagnose(CatchExceptions([&] {
    for (size_t index = next_part_++; index < part_count_; index = next_part_++) {
      RETURN_IF_ERROR(RunPart(worker, ticket, {index, part_count_}, should_stop));
    }
    return absl::OkStatus();
  }));
  const absl::MutexLock lock(mutex_);
  failure_.Update(status);
}

absl::Status Run::RunPart(Worker& worker, DeviceQueue::Ticket& ticket, Part part,
                          StopCheck should_stop) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Task> task, work_.Start(worker.station.device, part));
  if (options_.checkpoints != nullptr) options_.checkpoints->Restore(part.index, *task);
  const absl::Time start = SteadyNow();
  if (!task->done()) RETURN_IF_ERROR(task->Prepare(should_stop));
  {
    const absl::MutexLock lock(mutex_);
    worker.timing.compiling += SteadyNow() - start;
    meter_.Restore(part.index, task->progress());
  }
  RETURN_IF_ERROR(RunSlices(worker, ticket, part, *task, should_stop));
  const absl::MutexLock lock(collecting_);
  return work_.Collect(*task, part);
}

absl::Status Run::RunSlices(Worker& worker, DeviceQueue::Ticket& ticket, Part part, Task& task,
                            StopCheck should_stop) {
  Checkpoints* const checkpoints = options_.checkpoints;
  absl::Time idle_since = SteadyNow();
  absl::Time next_save = idle_since + CheckpointInterval(worker);
  bool has_unsaved_work = false;

  while (!task.done()) {
    if (const absl::Status stop = ticket.AwaitTurn(should_stop); !stop.ok()) {
      if (checkpoints != nullptr && has_unsaved_work && ReasonOf(stop) == "SHUTTING_DOWN" &&
          fleet_.health().ok()) {
        checkpoints->Save(part.index, task);
      }
      return WithContext(stop, absl::StrFormat("%.3g%% done", 100 * report().fraction));
    }
    const absl::Time start = SteadyNow();
    RETURN_IF_ERROR(task.RunSlice());
    const absl::Time end = SteadyNow();
    // A finished part is saved too, unless it is the whole.
    const bool saves = task.done() ? checkpoints != nullptr && part.count > 1 : end >= next_save;
    ticket.EndTurn(end - start, /*wants_another=*/!task.done() && !saves);

    double share = 0;
    {
      const absl::MutexLock lock(mutex_);
      worker.timing += {.queued = start - idle_since, .computing = end - start};
      share = meter_.Advance(part.index, task.progress(), start, end);
    }
    if (options_.count_work) options_.count_work(worker.station.device, share * outline_.amount);
    idle_since = end;
    has_unsaved_work = !saves;
    if (saves) {
      checkpoints->Save(part.index, task);
      idle_since = SteadyNow();
      worker.checkpoint_cost = idle_since - end;
      next_save = idle_since + CheckpointInterval(worker);
    }
  }
  return absl::OkStatus();
}

absl::Duration Run::CheckpointInterval(const Worker& worker) const {
  if (options_.checkpoints == nullptr) return absl::InfiniteDuration();
  return std::max(options_.checkpoints->interval(), kWorkPerCheckpoint * worker.checkpoint_cost);
}

Run::Report Run::report() const {
  const absl::MutexLock lock(mutex_);
  Report report{outline_, meter_.fraction(), meter_.fraction_per_second()};
  for (const Worker& worker : workers_) {
    report.shares.push_back({&worker.station.device, worker.timing});
  }
  return report;
}

absl::Status Run::failure() const {
  const absl::MutexLock lock(mutex_);
  return failure_;
}

}  // namespace quern::service
