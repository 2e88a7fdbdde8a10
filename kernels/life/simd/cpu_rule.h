#pragma once

// A rule in the form that the CPU's SIMD loops run.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/life/rules/circuit.h"

namespace quern::life {

// Runs a rule's circuit one gate at a time, over blocks of words small enough to stay in L1 cache.
class CpuCircuit {
 public:
  static constexpr size_t kVectorBytes = 64;

  // Flat arrays of cells, in which each row follows the one above it.
  struct Operands {
    // The cells, and copies shifted so that each position holds its left or right neighbour. They
    // are read from one row before the first result to one row after the last.
    const void* left;
    const void* centre;
    const void* right;
    void* next;
    size_t bytes;  // Of results in each plane. This is rounded up to kVectorBytes.
    size_t row_bytes;
    size_t plane_bytes;  // The distance between the planes of `centre`, and those of `next`.
  };

  // `effort` is passed to Synthesise.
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

// A two-state outer-totalistic rule has specialised code that keeps cells in registers. Any other
// has a circuit.
struct CpuRule {
  static CpuRule For(const Transition& transition);

  // Roughly how many times longer than Conway's rule it takes.
  double weight() const { return circuit ? circuit->gates() / 2.0 : is_conways ? 1 : 2; }

  int planes = 1;
  bool is_conways = false;
  // The next state, indexed by the population of the 3 by 3 square and then by its centre.
  std::array<std::array<bool, 2>, 10> by_count{};
  std::optional<CpuCircuit> circuit;  // For all other rules.
};

}  // namespace quern::life
