#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "kernels/formula/sheet.h"
#include "kernels/formula/vector_functions.h"

namespace quern::formula {

// A column in host memory, with a pyramid for each fold that needs one.
struct HostColumn {
  ColumnView view;
  std::map<int, HostBuffer> pyramids;
};

using HostColumns = std::map<int, HostColumn>;

// A formula for the CPU. It computes one node for a whole block of rows before the next, so the
// cost of interpreting is spread over the block, and the values stay in the first level of cache.
class BlockProgram {
 public:
  static constexpr size_t kBlockRows = 256;

  // One thread's values of every node.
  struct Registers {
    std::vector<std::array<double, kBlockRows>> storage;
    std::vector<const double*> values;  // In the storage, or straight in a column.
  };

  // `columns` holds all that the formula reads. They and the sheet outlive the program.
  BlockProgram(const Sheet& sheet, const Formula& formula, const HostColumns& columns);

  // Computes at most kBlockRows rows into the same places of `results`. Thread-safe with different
  // registers, which start empty, unless the formula builds text.
  void Run(int64_t first, size_t count, Registers& registers, double* results) const;

 private:
  const double* Load(const Area& cell, int64_t first, size_t count, double* storage) const;
  void Call(size_t index, size_t count, const Registers& registers, double* results) const;
  double Aggregate(const Node& call, int64_t index, size_t lane, const Registers& registers) const;
  int64_t IndexOf(const RowReference& row, int64_t own_index) const;

  const Sheet& sheet_;
  const Formula& formula_;
  const HostColumns& columns_;
  std::vector<double> literals_;                  // For each node.
  std::vector<VectorFunction> vector_functions_;  // Likewise.
};

}  // namespace quern::formula
