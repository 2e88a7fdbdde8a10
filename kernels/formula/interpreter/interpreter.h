#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "kernels/formula/interpreter/conditions.h"
#include "kernels/formula/interpreter/folds.h"
#include "kernels/formula/interpreter/orders.h"
#include "kernels/formula/interpreter/reader.h"
#include "kernels/formula/interpreter/searches.h"

namespace quern::formula {

// Computes any formula for one cell, on the host. It is the definition of the language, and takes
// whatever the fillers leave: recurrences, text, arrays and one-off cells.
class Interpreter {
 public:
  explicit Interpreter(Grid& grid);

  Reader& reader() { return reader_; }

  // The value of a node in one row. It means nothing if the reader has been interrupted.
  double Evaluate(const Group& group, uint32_t node, int64_t row);

  // Frees what was kept for the other rows of a group.
  void Forget(const Group& group) { memories_.erase(&group); }

 private:
  // What is known of a node from earlier evaluations.
  struct Memory {
    Operand result;
    int64_t row = 0;  // That it is for; 0 if there is none.
    // For a value made from arrays, if it varies only through these single cells.
    std::optional<std::vector<uint32_t>> inputs;
    absl::flat_hash_map<RowIndex::Keys, double> by_inputs;
  };

  using Arguments = absl::InlinedVector<Operand, 4>;

  Operand Result(uint32_t index);
  double ValueOf(uint32_t index) { return reader_.FirstValue(Result(index)); }
  Operand Recall(const Node& node, Memory& memory);
  Operand Compute(const Node& node);
  Operand Lift(const Function& function, const Arguments& arguments);
  Operand Call(const Function& function, std::span<const Operand> arguments);
  double CallSeries(const Function& function, std::span<const Operand> arguments);
  Operand List(std::span<const Operand> arguments);
  double Join(std::span<const Operand> arguments);

  Reader reader_;
  Folds folds_{reader_};
  Conditions conditions_{reader_};
  Searches searches_{reader_};
  Orders orders_{reader_};
  int64_t last_row_ = kSheetRows;
  absl::node_hash_map<const Group*, std::vector<Memory>> memories_;

  // Of the evaluation in progress.
  const Formula* formula_ = nullptr;
  std::span<Memory> memory_;
  int64_t row_ = 0;
};

}  // namespace quern::formula
