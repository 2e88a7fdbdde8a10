#pragma once

// The interface for computing all the rows of a group at once, which a CPU and a GPU executor
// implement. Call Start, then Run until every row is done, then Finish.

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "backends/resident_data.h"

namespace quern::formula {

class BatchExecutor {
 public:
  struct Output {
    // One for each row, starting at the plan's base row.
    std::shared_ptr<const ResidentData> cells;
    bool has_deferred = false;
  };

  virtual ~BatchExecutor() = default;

  // Builds aggregate trees and key tables. Every cell that the group reads must be computed by now.
  // `constants` is indexed by step, and holds the values of the kConstant ones.
  virtual absl::Status Start(std::span<const double> constants) = 0;
  // Computes the results with indexes in [first, end), and waits for them.
  virtual absl::Status Run(int64_t first, int64_t end) = 0;
  virtual absl::StatusOr<Output> Finish() = 0;
};

}  // namespace quern::formula
