#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "kernels/task.h"
#include "service/scheduler/fair_share.h"

namespace quern::service {

// Gives one task at a time a turn on a device, in the order that FairShare decides.
//
// The queue has no thread. Each caller runs its own slices when its turn comes, so a call to an
// idle device, or a job that has one to itself, never waits for another thread to wake.
// Thread-safe.
class DeviceQueue {
 public:
  // A place in the queue, for use by one thread.
  class Ticket : FairShare::Member {
   public:
    Ticket(DeviceQueue& queue, const Claim& claim);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    // Returns with the turn, or with the first error of `should_stop`, which is asked at once and
    // then every few milliseconds.
    absl::Status AwaitTurn(StopCheck should_stop);

    // Ends a turn that took `used`. A ticket that `wants_another` keeps its place, so it must
    // await that turn or be destroyed without delay.
    void EndTurn(absl::Duration used, bool wants_another);

   private:
    friend class DeviceQueue;

    DeviceQueue& queue_;
    absl::CondVar turn_came_;
  };

  // The number of tickets now, and ever.
  size_t length() const;
  uint64_t arrivals() const;

 private:
  void PassTurn() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable absl::Mutex mutex_;
  FairShare shares_ ABSL_GUARDED_BY(mutex_);
  Ticket* holder_ ABSL_GUARDED_BY(mutex_) = nullptr;
  size_t length_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t arrivals_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace quern::service
