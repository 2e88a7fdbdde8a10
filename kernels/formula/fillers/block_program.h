#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "kernels/formula/fillers/host_tables.h"
#include "kernels/formula/fillers/vector_functions.h"

namespace quern::formula {

// A plan for the CPU. It computes one step for a whole block of rows before the next, so the cost
// of interpreting is spread over the block, and the values stay in the first level of cache.
class BlockProgram {
 public:
  static constexpr size_t kBlockRows = 256;

  // One thread's values of every step. They start empty.
  struct Registers {
    std::vector<std::array<double, kBlockRows>> storage;
    std::vector<const double*> values;  // In the storage, a window or a column.
    std::map<size_t, std::vector<double>> windows;
    std::array<bool, kBlockRows> is_settled{};
  };

  BlockProgram(Grid& grid, const Plan& plan)
      : grid_(grid), plan_(plan), bindings_(plan.steps.size()) {}

  absl::Status Bind(ThreadPool& threads, std::span<const double> constants);

  // Computes the rows from `first_row` on, and returns whether it has settled them all. Thread-safe
  // with different registers.
  bool Run(int64_t first_row, std::span<double> results, Registers& registers) const;

 private:
  struct Folded {
    Terms terms;
    const double* pyramid = nullptr;
  };

  // What a step reads.
  struct Binding {
    std::optional<double> constant;
    VectorFunction vector_function = nullptr;
    std::vector<ColumnView> columns;  // Of its area or, for a series, of each argument.
    std::vector<Folded> terms;
    KeyTable table;
    std::optional<SortedNumbers> sorted;
  };

  absl::Status BindStep(size_t index, ThreadPool& threads, std::span<const double> constants);
  const double* Compute(size_t index, int64_t row, size_t count, Registers& registers) const;
  void Call(size_t index, size_t count, const Registers& registers, double* results) const;
  double Fold(size_t index, int64_t row, size_t lane, const Registers& registers) const;
  double CallSeries(size_t index, int64_t row, size_t lane, const Registers& registers) const;

  Grid& grid_;
  const Plan& plan_;
  std::vector<Binding> bindings_;
  std::map<Source, HostBuffer> pyramids_;
};

}  // namespace quern::formula
