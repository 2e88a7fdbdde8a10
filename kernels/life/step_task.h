#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "backends/device.h"
#include "kernels/life/plan.h"
#include "kernels/task.h"

namespace quern::life {

using MakeSimulation = std::function<absl::StatusOr<std::unique_ptr<Simulation>>(const Rasters&)>;

// Takes a simulation through the generations of a plan, and gathers what that asks for.
std::unique_ptr<TaskFor<Outcome>> MakeStepTask(Device& device, Start start, Plan plan,
                                               MakeSimulation make_simulation,
                                               Clock::duration slice);

}  // namespace quern::life
