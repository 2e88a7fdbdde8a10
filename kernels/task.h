#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "base/status_macros.h"

namespace quern {

// Work for one device, cut into slices of a few milliseconds. Between slices the device is idle and
// the task may be set aside or destroyed, which is how calls share a device and are cancelled.
class Task {
 public:
  virtual ~Task() = default;

  // Compiles programs and builds tables. Called first, and again until prepared(), so that a long
  // preparation can be stopped part-way. May overlap other tasks' slices.
  virtual absl::Status Prepare() = 0;
  virtual bool prepared() const { return true; }

  // Does the next piece of work and waits for the device. Called until done(), and never while a
  // slice of another task runs on the same device. After a failure the task is only destroyed.
  virtual absl::Status RunSlice() = 0;

  virtual bool done() const = 0;
  // The share of the work that is finished, from 0 to 1.
  virtual double progress() const = 0;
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
  do {
    RETURN_IF_ERROR(task->Prepare());
  } while (!task->prepared());
  while (!task->done()) RETURN_IF_ERROR(task->RunSlice());
  return task->TakeResult();
}

}  // namespace quern
