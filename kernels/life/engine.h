#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/demand.h"
#include "kernels/life/batch/batch.h"
#include "kernels/life/plan.h"
#include "kernels/life/rule_cache.h"
#include "kernels/life/rules/circuit.h"
#include "kernels/life/simd/cpu_rule.h"
#include "kernels/slice_pacer.h"
#include "kernels/task.h"

namespace quern::life {

// Whether the plan's method takes the board.
absl::Status CheckMethod(const Board& board, Method method);

// Life on one device. Must outlive its tasks. A dense result's cells stay on the device. The sparse
// method and HashLife run on the host, whatever the device.
class Engine {
 public:
  explicit Engine(Device& device, SlicePacer::Duration slice = SlicePacer::kSliceDuration);

  // A pattern on an infinite grid may grow past the estimate.
  Demand Estimate(const Start& start, const Plan& plan) const;
  Demand Estimate(const Batch& batch) const;

  absl::StatusOr<std::unique_ptr<TaskFor<Outcome>>> Step(Start start, const Plan& plan);
  // The batch must outlive the task.
  absl::StatusOr<std::unique_ptr<TaskFor<Fates>>> StepBatch(const Batch& batch, Part part = {});

 private:
  absl::StatusOr<std::unique_ptr<Simulation>> MakeDense(const Rule& rule, const Rasters& rasters,
                                                        bool takes_whole_passes);
  absl::StatusOr<std::unique_ptr<Simulation>> MakeSimulation(const Rule& rule, const Plan& plan,
                                                             const Rasters& rasters,
                                                             bool takes_whole_passes);

  Device& device_;
  const Clock::duration slice_;
  SlicePacer dense_pacer_;
  SlicePacer batch_pacer_;
  RuleCache<CpuRule> cpu_rules_;
  RuleCache<RuleSource> rule_sources_;
};

}  // namespace quern::life
