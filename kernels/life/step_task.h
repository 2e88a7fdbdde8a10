#pragma once

// The task that steps one board, and records the samples, pictures and period that were asked for.

#include <chrono>
#include <functional>
#include <memory>

#include "backends/device.h"
#include "kernels/life/step_options.h"
#include "kernels/task.h"

namespace quern::life {

using MakeSimulation = std::function<absl::StatusOr<std::unique_ptr<Simulation>>(const RasterOps&)>;

std::unique_ptr<TaskFor<StepResult>> MakeStepTask(Device& device, StepInput start,
                                                  StepOptions options,
                                                  MakeSimulation make_simulation,
                                                  Clock::duration slice);

}  // namespace quern::life
