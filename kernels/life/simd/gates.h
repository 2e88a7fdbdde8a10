#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace quern::life {

// For each table of a Gate, a loop that applies it to a multiple of 64 bytes.
using GateLoops = std::array<void (*)(const uint8_t* a, const uint8_t* b, const uint8_t* c,
                                      size_t bytes, uint8_t* result),
                             256>;

const GateLoops& BestGateLoops();

}  // namespace quern::life
