#pragma once

// Runs a BatchPlan on the CPU, as a vectorised query engine does. It computes one step for a whole
// block of rows before the next step. That spreads the cost of dispatch over the block, and keeps
// the values in the first-level cache.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "kernels/formula/batch/host_tables.h"
#include "kernels/formula/batch/vector_functions.h"

namespace quern::formula {

class BlockProgram {
 public:
  static constexpr size_t kBlockRows = 256;

  // One thread's working memory, with a block of values for each step. Pass it in empty.
  struct Registers {
    std::vector<std::array<double, kBlockRows>> storage;
    // Where each step's values are: in `storage`, in a window or directly in a column.
    std::vector<const double*> values;
    std::map<size_t, std::vector<double>> windows;
    std::array<bool, kBlockRows> is_resolved{};
  };

  BlockProgram(Grid& grid, const BatchPlan& plan)
      : grid_(grid), plan_(plan), bindings_(plan.steps.size()) {}

  absl::Status Bind(ThreadPool& threads, std::span<const double> constants);

  // Computes the rows from `first_row` on. Returns false if it deferred any. Threads may call it at
  // once, each with its own registers.
  bool Run(int64_t first_row, std::span<double> results, Registers& registers) const;

 private:
  struct BoundTerm {
    ColumnPair columns;
    const double* tree = nullptr;
  };

  // The data that a step reads, located once by Bind.
  struct Binding {
    std::optional<double> constant;
    VectorFunction vector_function = nullptr;
    // The columns of the step's area or, for a series, one for each argument.
    std::vector<ColumnView> columns;
    std::vector<BoundTerm> terms;
    KeyTable table;
    std::optional<SortedNumbers> sorted;
  };

  absl::Status BindStep(size_t index, ThreadPool& threads, std::span<const double> constants);
  const double* Compute(size_t index, int64_t row, size_t count, Registers& registers) const;
  void Call(size_t index, size_t count, const Registers& registers, double* results) const;
  double Aggregate(size_t index, int64_t row, size_t lane, const Registers& registers) const;
  double CallSeries(size_t index, int64_t row, size_t lane, const Registers& registers) const;

  Grid& grid_;
  const BatchPlan& plan_;
  std::vector<Binding> bindings_;
  std::map<TermSource, HostBuffer> trees_;
};

}  // namespace quern::formula
