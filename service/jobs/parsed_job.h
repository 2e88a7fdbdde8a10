// A job's request in parsed form, for one start of the job.
//
// Submission parses a job in order to check it. If the job can start at once, it takes that result
// over. One that has to wait drops it, since it may wait for days, and parses again when it starts.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/memory_budget.h"
#include "service/runtime.h"

namespace quern::service {

struct ParsedJob {
  explicit ParsedJob(const std::string& owner) : memory(owner) {}

  // Sets `request` and `computation` from `work`. Runs as host work.
  absl::Status Parse(const Runtime& runtime, Resources& resources);

  // Sets `placement` and `first_task`, and so fails as the job would on starting. Runs as host
  // work.
  absl::Status StartFirstPart(const Runtime& runtime);

  MemoryMeter memory;  // Charged for all the rest.
  v1::Work work;
  std::optional<WorkRequest> request;
  std::unique_ptr<Computation> computation;
  std::optional<Placement> placement;
  std::unique_ptr<Task> first_task;
};

}  // namespace quern::service
