#pragma once

// SIMD loops for all 256 three-input gates, from which CpuCircuit runs any rule.

#include <array>
#include <cstddef>
#include <cstdint>

namespace quern::life {

// For each table of a Gate, a loop that applies it to a multiple of 64 bytes.
using GateLoops = std::array<void (*)(const uint8_t* a, const uint8_t* b, const uint8_t* c,
                                      size_t bytes, uint8_t* result),
                             256>;

// The loops for the best instruction set that this processor has.
const GateLoops& BestGateLoops();

}  // namespace quern::life
