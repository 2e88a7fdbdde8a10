// The metrics that are looked up at each scrape, such as queue lengths and memory, so that calls
// pay nothing to keep them current.

#pragma once

#include <optional>

#include "backends/cuda/nvml.h"
#include "service/jobs/job_queue.h"
#include "service/runtime.h"

namespace quern::service {

class StateMetrics {
 public:
  // `jobs` may be null. Both outlive this.
  StateMetrics(Runtime& runtime, JobQueue* jobs);

  void operator()(prometheus::Registry& registry) const;

 private:
  Runtime& runtime_;
  JobQueue* jobs_;
  std::optional<cuda::Nvml> nvml_;
};

}  // namespace quern::service
