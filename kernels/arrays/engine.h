#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/arrays/elements/primitives.h"
#include "kernels/arrays/steps.h"
#include "kernels/demand.h"
#include "kernels/formula/engine.h"
#include "kernels/task.h"

namespace quern::arrays {

// Array algorithms on one device. Must outlive its tasks.
class Engine {
 public:
  // `host` computes the formulas that a GPU cannot.
  Engine(Device& device, Cpu& host);

  // With the results left on the device.
  Demand Estimate(const Script& script) const;

  // Gives the script's results. A formula runs in slices of its own; any other step is one slice.
  absl::StatusOr<std::unique_ptr<TaskFor<std::vector<Array>>>> Run(Script script);

 private:
  Device& device_;
  std::unique_ptr<Primitives> primitives_;
  formula::Engine formulas_;
};

// An array as a column of a table. It is checked, and converted if need be, wherever it is.
absl::StatusOr<formula::Column> AsColumn(const Array& array, Cpu& host);

}  // namespace quern::arrays
