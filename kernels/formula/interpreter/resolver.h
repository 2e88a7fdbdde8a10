#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "kernels/formula/interpreter/interpreter.h"

namespace quern::formula {

// Computes pending cells one at a time, each after those that it turns out to read. So rows may
// depend on each other in any direction, and only a cell that really needs itself is a cycle.
//
// In a table a cycle is an error. In a workbook its cells are omitted, as is any cell that reads an
// omitted one.
class Resolver {
 public:
  explicit Resolver(Grid& grid) : grid_(grid), interpreter_(grid) {}

  Interpreter& interpreter() { return interpreter_; }

  // Works for about one slice, or until no cell of the group is pending.
  absl::Status Advance(const Group& group);

 private:
  struct Cell {
    const Group* group;
    int64_t row;
  };

  // A cell that cannot go on until nothing in a rectangle is pending.
  struct Waiting {
    Cell cell;
    Rect needs;
  };

  absl::Status Try(Cell cell);
  absl::Status ServeLastWaiting();
  absl::Status BreakCycle(size_t first);
  std::string OmittedIn(const Rect& rect);
  Cell StopWaiting();

  Grid& grid_;
  Interpreter interpreter_;
  std::vector<Waiting> waiting_;                                          // Each for the next.
  absl::flat_hash_map<std::pair<const Group*, int64_t>, size_t> places_;  // In `waiting_`.
};

}  // namespace quern::formula
