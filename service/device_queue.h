#pragma once

#include <cstddef>
#include <list>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "kernels/task.h"

namespace quern::service {

struct Timing {
  absl::Duration queued;
  absl::Duration compiling;
  absl::Duration computing;
};

// Says why a call should stop, such as a deadline that has passed, or OK to let it go on.
using StopCheck = absl::FunctionRef<absl::Status()>;

// Shares one device among tasks, a slice each in turn.
//
// The queue has no thread. Each caller runs its own slices when its turn comes, so a call to an
// idle device never waits for another thread to wake. Thread-safe.
class DeviceQueue {
 public:
  // `capacity` counts the task that is running.
  explicit DeviceQueue(size_t capacity) : capacity_(capacity) {}

  // Prepares the task and runs it to its end. If the queue is full, fails at once with
  // RESOURCE_EXHAUSTED. `should_stop` is asked before each slice and every few milliseconds of
  // waiting, and its first error is returned. The task stays the caller's in every case.
  absl::StatusOr<Timing> Run(Task& task, StopCheck should_stop);

  // Tasks that are being prepared, waiting or running.
  size_t length() const;

 private:
  // Joins the back of the line, and on success is at its front. Either way Leave must follow.
  absl::Status WaitForTurn(absl::CondVar& place, StopCheck should_stop);
  void Leave(absl::CondVar& place);

  const size_t capacity_;
  mutable absl::Mutex mutex_;
  size_t length_ ABSL_GUARDED_BY(mutex_) = 0;
  std::list<absl::CondVar*> line_ ABSL_GUARDED_BY(mutex_);  // The first has the device.
};

}  // namespace quern::service
