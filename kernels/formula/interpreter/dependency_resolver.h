#pragma once

// Runs the interpreter on pending cells one at a time, each after the cells that it turns out to
// read. So rows may depend on each other in any direction, and only a cell that really needs itself
// is a cycle.
//
// In a table a cycle is an error. In a workbook its cells are omitted, as is any cell that reads an
// omitted one.

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "kernels/formula/interpreter/interpreter.h"

namespace quern::formula {

class DependencyResolver {
 public:
  explicit DependencyResolver(Grid& grid) : grid_(grid), interpreter_(grid) {}

  Interpreter& interpreter() { return interpreter_; }

  // Works for about one slice, or until no cell of the group is pending.
  absl::Status Advance(const Group& group);

 private:
  struct Cell {
    const Group* group;
    int64_t row;
  };

  // A cell that must be evaluated again once nothing in `needs` is pending.
  struct Waiting {
    Cell cell;
    Rect needs;
  };

  absl::Status Try(Cell cell);
  absl::Status ResolveLastWaiting();
  absl::Status BreakCycle(size_t first);
  std::string OmittedIn(const Rect& rect);
  Cell StopWaiting();

  Grid& grid_;
  Interpreter interpreter_;
  std::vector<Waiting> waiting_;  // A stack, in which each cell waits for the one after it.
  // The index of each cell in `waiting_`.
  absl::flat_hash_map<std::pair<const Group*, int64_t>, size_t> places_;
};

}  // namespace quern::formula
