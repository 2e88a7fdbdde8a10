// The queue in which work waits for its turn on one physical device.

#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "kernels/task.h"
#include "service/scheduler/fair_share.h"

namespace quern::service {

// Unlike absl::Now, it is never set back.
absl::Time SteadyNow();

// Gives out turns on a device, in the order that FairShare decides.
//
// The queue has no thread. Each caller runs its own slices when its turn comes, so a call to an
// idle device, or a job that has one to itself, never waits for another thread to wake.
//
// The CPU's queue also gives turns to host work, such as parsing and writing. That is only for
// fairness, whereas tasks rely on their slices never overlapping. So host work neither waits for a
// turn that is overdue, nor holds anyone up once its own is. Thread-safe.
class DeviceQueue {
 public:
  static constexpr absl::Duration kOverdue = absl::Milliseconds(20);

  enum class Use {
    kSlice,         // Of a task, which has the device to itself.
    kParallelHost,  // Host work on every processor.
    kSerialHost,    // Host work on one processor, beside others of its kind.
  };

  // A place in the queue, for use by one thread at a time.
  class Ticket : FairShare::Member {
   public:
    Ticket(DeviceQueue& queue, const FairShareKey& share_key, Use use = Use::kSlice);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    // Returns with the turn, or with the first error of `should_stop`, which is asked at once and
    // then every few milliseconds.
    absl::Status AwaitTurn(StopCheck should_stop);

    bool has_turn() const;

    // Ends the turn, if it has one. A ticket that `wants_another` keeps its place, so it must await
    // that turn or be destroyed without delay.
    void EndTurn(bool wants_another) { EndTurn(wants_another, use_); }
    // The same for host work, whose next turn may be of the other kind.
    void EndTurn(bool wants_another, Use next_use);

   private:
    friend class DeviceQueue;

    DeviceQueue& queue_;
    Use use_;
    absl::Duration* identity_time_;
    std::condition_variable turn_came_;
    bool has_turn_ = false;
    absl::Time turn_start_;
    absl::Duration turn_cost_;
  };

  explicit DeviceQueue(size_t processors = 1, std::function<absl::Time()> now = SteadyNow)
      : processors_(processors), now_(std::move(now)) {}

  // The number of tasks' tickets now, and of all tickets ever.
  size_t length() const;
  uint64_t arrivals() const;

  // How long the oldest turn in progress has lasted.
  absl::Duration OldestTurnAge() const;
  std::map<std::string, absl::Duration> TimeByIdentity() const;

 private:
  // Divides the time since the last change among those who had turns, and returns the time now.
  absl::Time Account() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Finish(Ticket& ticket) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void GiveTurns(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t processors_;
  const std::function<absl::Time()> now_;

  mutable std::mutex mutex_;
  FairShare shares_ ABSL_GUARDED_BY(mutex_);
  std::vector<Ticket*> holders_ ABSL_GUARDED_BY(mutex_);  // The oldest turn first.
  absl::Time accounted_until_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, absl::Duration> time_by_identity_ ABSL_GUARDED_BY(mutex_);
  size_t length_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t arrivals_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace quern::service
