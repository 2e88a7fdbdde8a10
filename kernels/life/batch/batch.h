#pragma once

// Steps many small boards on one finite grid, and reports each one's final population and period.

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/device.h"
#include "kernels/life/board/board.h"
#include "kernels/life/rules/circuit.h"
#include "kernels/resource_estimate.h"
#include "kernels/slice_sizer.h"
#include "kernels/task.h"

namespace quern::life {

// The boards to step, which share a rule and its grid.
struct Batch {
  static constexpr int64_t kMaxCells = 1 << 16;  // In the grid.
  static constexpr size_t kMaxBoards = 1 << 20;

  size_t size() const { return boards.size() + soups; }
  absl::Status Check() const;

  Rule rule;
  uint64_t generations = 0;  // Below 2^63.
  uint32_t max_period = 1;   // At least 1.

  // Either explicit boards, or `soups` random boards whose seeds count up from that of
  // `first_soup`.
  std::vector<Board> boards;
  Soup first_soup;
  size_t soups = 0;
};

// An entry for each board of one part of a batch, after the last generation.
struct BatchResult {
  std::vector<uint32_t> populations;
  // The board's period, or 0 if it does not repeat within `max_period` generations.
  std::vector<uint32_t> periods;
};

ResourceEstimate EstimateBatch(const Batch& batch, Device& device);

// The batch and the sizer must outlive the task.
absl::StatusOr<std::unique_ptr<TaskFor<BatchResult>>> MakeBatchTask(
    Device& device, const Batch& batch, Part part, SliceSizer& sizer,
    std::function<std::shared_ptr<const RuleSource>()> rule_source);

}  // namespace quern::life
