#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/demand.h"
#include "kernels/formula/grid/table_grid.h"
#include "kernels/formula/recalculation.h"
#include "kernels/task.h"

namespace quern::formula {

// One for each formula, in the caller's order.
struct Results {
  // Each is as long as the table, has its letters as its header, and stays where it was computed.
  std::vector<Column> columns;
  std::vector<Placement> placements;
};

struct Recalculated {
  Grid grid;
  std::vector<Placement> placements;  // For each group.
};

// Formulas on one device. Must outlive its tasks.
class Engine {
 public:
  // `host` computes what a GPU cannot.
  Engine(Device& device, Cpu& host);

  // With the results left on the device.
  Demand Estimate(const Table& table, std::span<const Formula> formulas) const;
  Demand Estimate(const Grid& grid) const;

  // Unless they wait for kernels, these have the host compute a group while its kernel is compiled.
  absl::StatusOr<std::unique_ptr<TaskFor<Results>>> Evaluate(const Table& table,
                                                             std::vector<Formula> formulas,
                                                             const Evaluation& previous = {},
                                                             bool waits_for_kernels = true);
  absl::StatusOr<std::unique_ptr<TaskFor<Recalculated>>> Recalculate(Grid grid,
                                                                     bool waits_for_kernels = true);

 private:
  void AddWork(const Formula& formula, double rows, Demand& demand) const;

  Device& device_;
  Processors processors_;
};

}  // namespace quern::formula
