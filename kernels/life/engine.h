#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/demand.h"
#include "kernels/life/board.h"
#include "kernels/life/stepper.h"
#include "kernels/slice_pacer.h"
#include "kernels/task.h"

namespace quern::life {

// Life on one device. Must outlive its tasks. A result's cells stay on the device.
class Engine {
 public:
  explicit Engine(Device& device);

  // A board without cells stands for a random one. An unbounded pattern may grow past the estimate.
  Demand Estimate(const Board& board, uint64_t generations) const;

  absl::StatusOr<std::unique_ptr<TaskFor<Board>>> Step(Board board, uint64_t generations);

  // Starts from a random board that fills the rule's grid.
  absl::StatusOr<std::unique_ptr<TaskFor<Board>>> StepRandom(const Rule& rule, RandomCells random,
                                                             uint64_t generations);

 private:
  Device& device_;
  SlicePacer pacer_;
};

}  // namespace quern::life
