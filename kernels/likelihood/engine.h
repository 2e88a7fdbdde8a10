#pragma once

// The entry point for likelihoods: estimates a request's cost, and makes the task that runs it on
// one device.

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/likelihood/request.h"
#include "kernels/resource_estimate.h"
#include "kernels/slice_sizer.h"
#include "kernels/task.h"

namespace quern::likelihood {

// Must outlive its tasks.
class Engine {
 public:
  explicit Engine(Device& device);

  ResourceEstimate Estimate(const Request& request) const;

  absl::StatusOr<std::unique_ptr<TaskFor<std::vector<Result>>>> Compute(Request request);

 private:
  Device& device_;
  SliceSizer sizer_;
};

}  // namespace quern::likelihood
