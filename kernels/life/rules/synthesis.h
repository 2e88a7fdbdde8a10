#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

namespace quern::life {

// Signals are numbered: first the inputs, then the output of each gate.
using Signal = uint16_t;

// Any function of three signals, which is one instruction on NVIDIA GPUs and with AVX-512.
struct Gate {
  uint8_t table;  // Bit 4 a + 2 b + c is the output.
  std::array<Signal, 3> inputs;
};

// Expressions of these are tables.
inline constexpr unsigned kA = 0xF0;
inline constexpr unsigned kB = 0xCC;
inline constexpr unsigned kC = 0xAA;

// The output for each combination of inputs that can occur, of which there are at most 512. Bit i
// of a key is input i.
using Examples = std::map<uint32_t, bool>;

// Finds a few gates, the last of which agrees with the examples. It tries roughly `effort` gates
// in search of fewer, and the same arguments always give the same result.
std::vector<Gate> Synthesise(const Examples& examples, int inputs, int64_t effort);

}  // namespace quern::life
