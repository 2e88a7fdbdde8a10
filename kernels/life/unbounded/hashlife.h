#pragma once

// Gosper's HashLife, which memoises the evolution of every square of an unbounded pattern.

#include <memory>

#include "kernels/life/simd/cpu_rule.h"
#include "kernels/life/simulation.h"

namespace quern::life {

// It collects garbage, and if need be drops memoised results, to stay within `max_bytes`.
std::unique_ptr<Simulation> MakeHashLifeSimulation(std::shared_ptr<const CpuRule> rule,
                                                   size_t max_bytes);

}  // namespace quern::life
