#pragma once

// The interface between a batch and the device that steps its board groups.

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/life/batch/board_group.h"
#include "kernels/life/rules/circuit.h"

namespace quern::life {

// Runs one wave at a time: Start, Advance until every group has finished, then Finish. `states` has
// an entry for each group.
class BatchStepper {
 public:
  virtual ~BatchStepper() = default;

  // The size of the rule's circuit, for estimating time.
  virtual size_t gates() const = 0;

  virtual absl::Status Start(const Wave& wave, std::span<const u64> rasters,
                             std::span<const GroupState> states) = 0;
  // Steps each unfinished group by at most `generations`.
  virtual absl::Status Advance(u32 generations, std::span<GroupState> states) = 0;
  // Fills in the populations.
  virtual absl::Status Finish(std::span<GroupState> states) = 0;
};

absl::StatusOr<std::unique_ptr<BatchStepper>> MakeGpuBatchStepper(Gpu& gpu, const RuleSource& rule,
                                                                  const std::vector<Ghost>& ghosts);
std::unique_ptr<BatchStepper> MakeCpuBatchStepper(Cpu& cpu, const Transition& transition,
                                                  std::vector<Ghost> ghosts);

}  // namespace quern::life
