#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "kernels/demand.h"
#include "kernels/formula/language/formula.h"
#include "kernels/formula/table/table.h"
#include "kernels/slice_pacer.h"
#include "kernels/task.h"

namespace quern::formula {

// One for each formula, in the caller's order.
struct Results {
  // Each is as long as the table, has its letters as its header, and stays where it was computed.
  std::vector<Column> columns;
  // Why the host computed a column instead of the engine's GPU; empty if it did not.
  std::vector<std::string> host_reasons;
};

// Formulas on one device. Must outlive its tasks.
class Engine {
 public:
  // `host` computes what a GPU cannot.
  Engine(Device& device, Cpu& host);

  // With the results left on the device.
  Demand Estimate(const Table& table, std::span<const Formula> formulas) const;

  absl::StatusOr<std::unique_ptr<TaskFor<Results>>> Evaluate(const Table& table,
                                                             std::vector<Formula> formulas);

 private:
  class EvaluateTask;

  Device& device_;
  Cpu& host_;
  SlicePacer gpu_pacer_;
  SlicePacer host_pacer_;
};

}  // namespace quern::formula
