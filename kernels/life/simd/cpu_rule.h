#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/life/rules/circuit.h"

namespace quern::life {

// A rule's circuit, run a gate at a time over blocks of words that stay in the nearest cache.
class CpuCircuit {
 public:
  static constexpr size_t kVectorBytes = 64;

  // Flat arrays in which a row follows the one above it.
  struct Operands {
    // Which cells are alive, and the same for each cell's side neighbours. They are read from one
    // row before the first result to one row after the last.
    const void* left;
    const void* centre;
    const void* right;
    void* next;
    size_t bytes;  // Of results in each plane. This is rounded up to kVectorBytes.
    size_t row_bytes;
    size_t plane_bytes;  // From `centre` and `next` to their following planes.
  };

  // `effort` is that of Synthesise.
  CpuCircuit(const Transition& transition, int64_t effort);

  size_t gates() const { return phases_[0].used.size(); }
  void Run(bool is_odd, const Operands& operands) const;

 private:
  struct Phase {
    Circuit circuit;
    std::vector<size_t> used;
  };

  std::vector<Phase> phases_;  // Two if the rule alternates.
};

// A rule for the CPU. Those that only count neighbours have code that keeps cells in registers.
struct CpuRule {
  static CpuRule For(const Transition& transition);

  // Roughly how many times longer than Conway's rule it takes.
  double weight() const { return circuit ? circuit->gates() / 2.0 : is_conways ? 1 : 2; }

  int planes = 1;
  bool is_conways = false;
  // Whether a dead and a live cell live on, by the population of the block.
  std::array<std::array<bool, 2>, 10> by_count{};
  std::optional<CpuCircuit> circuit;  // For all other rules.
};

}  // namespace quern::life
