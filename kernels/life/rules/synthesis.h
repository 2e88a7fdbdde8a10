#pragma once

// Logic synthesis: finds a small circuit of three-input gates for a Boolean function.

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

// The tables of the three inputs. An expression of these, such as kA ^ kB, is the table of that
// gate.
inline constexpr unsigned kA = 0xF0;
inline constexpr unsigned kB = 0xCC;
inline constexpr unsigned kC = 0xAA;

// The output for each combination of inputs that can occur, of which there are at most 512. Bit i
// of a key is input i. The output for any other combination does not matter.
using PartialTruthTable = std::map<uint32_t, bool>;

// Returns gates, the last of which computes `truth_table`. It tries roughly `effort` candidate
// gates in search of a shorter circuit. The result is deterministic.
std::vector<Gate> Synthesise(const PartialTruthTable& truth_table, int inputs, int64_t effort);

}  // namespace quern::life
