#pragma once

// The entry point for Life: estimates a request's cost, and makes the task that runs it on one
// device.

#include <memory>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/life/batch/batch.h"
#include "kernels/life/rule_cache.h"
#include "kernels/life/rules/circuit.h"
#include "kernels/life/simd/cpu_rule.h"
#include "kernels/life/step_options.h"
#include "kernels/resource_estimate.h"
#include "kernels/slice_sizer.h"
#include "kernels/task.h"

namespace quern::life {

// An error if the algorithm cannot step this board.
absl::Status CheckAlgorithm(const Board& board, Algorithm algorithm);

// Must outlive its tasks. A dense result's cells stay on the device. The sparse algorithm and
// HashLife run on the host, whatever the device.
class Engine {
 public:
  explicit Engine(Device& device, SliceSizer::Duration slice = SliceSizer::kSliceDuration);

  // A pattern on an infinite grid may grow past the estimate.
  ResourceEstimate Estimate(const StepInput& start, const StepOptions& options) const;
  ResourceEstimate Estimate(const Batch& batch) const;

  absl::StatusOr<std::unique_ptr<TaskFor<StepResult>>> Step(StepInput start,
                                                            const StepOptions& options);
  // The batch must outlive the task.
  absl::StatusOr<std::unique_ptr<TaskFor<BatchResult>>> StepBatch(const Batch& batch,
                                                                  Part part = {});

 private:
  absl::StatusOr<std::unique_ptr<Simulation>> MakeDense(const Rule& rule,
                                                        const RasterOps& raster_ops,
                                                        bool takes_whole_passes);
  absl::StatusOr<std::unique_ptr<Simulation>> MakeSimulation(const Rule& rule,
                                                             const StepOptions& options,
                                                             const RasterOps& raster_ops,
                                                             bool takes_whole_passes);

  Device& device_;
  const Clock::duration slice_;
  SliceSizer dense_sizer_;
  SliceSizer batch_sizer_;
  RuleCache<CpuRule> cpu_rules_;
  RuleCache<RuleSource> rule_sources_;
};

}  // namespace quern::life
