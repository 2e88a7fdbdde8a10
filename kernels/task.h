// The interface through which the scheduler runs any engine's work.

#pragma once

#include <cstddef>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/archive.h"
#include "base/status_macros.h"

namespace quern {

// Says why work should stop, such as a deadline that has passed, or OK to let it go on.
using StopCheck = absl::FunctionRef<absl::Status()>;

// One of `count` equal shares of a request, which different devices may take.
struct Part {
  size_t index = 0;
  size_t count = 1;
};

// Work for one device, cut into slices of a few milliseconds. Between slices the device is idle and
// the task may be set aside, saved or destroyed, which is how calls share a device, outlive a crash
// and are cancelled.
class Task {
 public:
  virtual ~Task() = default;

  // Compiles programs and builds tables, before the first slice. May overlap other tasks' slices.
  absl::Status Prepare(StopCheck should_stop = absl::OkStatus) {
    do {
      RETURN_IF_ERROR(should_stop());
      RETURN_IF_ERROR(PrepareMore());
    } while (!prepared());
    return absl::OkStatus();
  }

  // Does the next piece of work and waits for the device. Called until done(), and never while a
  // slice of another task runs on the same device. But a long slice may be paused where it yields
  // (base/work_context.h), and other tasks' slices run meanwhile. After a failure the task is only
  // destroyed.
  virtual absl::Status RunSlice() = 0;

  virtual bool done() const = 0;
  // The share of the work that is finished, from 0 to 1.
  virtual double progress() const = 0;

  // Writes a checkpoint, and can then go on. Called after a slice; may overlap other tasks' slices.
  virtual absl::Status Save(ArchiveWriter& checkpoint) const = 0;
  // Goes on from the checkpoint of a task for the same request and part, on any device. Called
  // before Prepare, which a task that is then done() does not need. A failure changes nothing.
  virtual absl::Status Restore(ArchiveReader& checkpoint) = 0;

 private:
  // Called again until prepared(), so that a long preparation can be stopped part-way.
  virtual absl::Status PrepareMore() = 0;
  virtual bool prepared() const { return true; }
};

template <typename Result>
class TaskFor : public Task {
 public:
  // Called once, when the task is done.
  virtual Result TakeResult() = 0;
};

// Runs a task for a caller that has the device to itself.
template <typename Result>
absl::StatusOr<Result> RunAlone(absl::StatusOr<std::unique_ptr<TaskFor<Result>>> created) {
  ASSIGN_OR_RETURN(const std::unique_ptr<TaskFor<Result>> task, std::move(created));
  RETURN_IF_ERROR(task->Prepare());
  while (!task->done()) RETURN_IF_ERROR(task->RunSlice());
  return task->TakeResult();
}

}  // namespace quern
