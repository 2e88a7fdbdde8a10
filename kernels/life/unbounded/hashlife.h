#pragma once

#include <memory>

#include "kernels/life/simd/cpu_rule.h"
#include "kernels/life/simulation.h"

namespace quern::life {

// Gosper's method, which remembers the future of every square that it meets in an unbounded
// pattern. It forgets some to stay within `max_bytes`.
std::unique_ptr<Simulation> MakeHashLifeSimulation(std::shared_ptr<const CpuRule> rule,
                                                   size_t max_bytes);

}  // namespace quern::life
