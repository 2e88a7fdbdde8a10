#pragma once

// The entry point for arrays: estimates a script's cost, and makes the task that runs it on one
// device.

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/arrays/elements/primitives.h"
#include "kernels/arrays/script.h"
#include "kernels/formula/engine.h"
#include "kernels/resource_estimate.h"
#include "kernels/task.h"

namespace quern::arrays {

// Must outlive its tasks.
class Engine {
 public:
  // `host` computes the formulas that a GPU cannot.
  Engine(Device& device, Cpu& host);

  // Assumes that the results stay on the device.
  ResourceEstimate Estimate(const Script& script) const;

  // Gives the script's results. A formula runs in slices of its own; any other step is one slice.
  absl::StatusOr<std::unique_ptr<TaskFor<std::vector<Array>>>> Run(Script script);

 private:
  Device& device_;
  std::unique_ptr<Primitives> primitives_;
  formula::Engine formulas_;
};

// An array as a column of a table. It is checked, and converted if need be, on the device that
// holds it.
absl::StatusOr<formula::Column> AsColumn(const Array& array, Cpu& host);

}  // namespace quern::arrays
