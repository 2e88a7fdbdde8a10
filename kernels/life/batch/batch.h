#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/demand.h"
#include "kernels/life/board/board.h"
#include "kernels/life/rules/circuit.h"
#include "kernels/slice_pacer.h"
#include "kernels/task.h"

namespace quern::life {

// Many boards on one small, finite grid.
struct Batch {
  static constexpr int64_t kMaxCells = 1 << 16;  // Of the grid.
  static constexpr size_t kMaxBoards = 1 << 20;

  size_t size() const { return boards.size() + soups; }
  absl::Status Check() const;

  Rule rule;
  uint64_t generations = 0;  // Below 2^63.
  uint32_t max_period = 1;   // At least 1.

  // Either these, or that many soups with consecutive seeds.
  std::vector<Board> boards;
  Soup first_soup;
  size_t soups = 0;
};

// For each board of a part, after the generations.
struct Fates {
  std::vector<uint32_t> populations;
  // The fewest generations after which it is the same again; 0 if that is over max_period.
  std::vector<uint32_t> periods;
};

Demand EstimateBatch(const Batch& batch, Device& device);

// The batch and the pacer must outlive the task.
absl::StatusOr<std::unique_ptr<TaskFor<Fates>>> MakeBatchTask(
    Device& device, const Batch& batch, Part part, SlicePacer& pacer,
    std::function<std::shared_ptr<const RuleSource>()> rule_source);

}  // namespace quern::life
