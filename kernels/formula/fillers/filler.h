#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "backends/resident_data.h"

namespace quern::formula {

class Filler {
 public:
  struct Filled {
    std::shared_ptr<const ResidentData> cells;  // From the plan's base row on.
    bool has_unsettled = false;
  };

  virtual ~Filler() = default;

  // Builds pyramids and key tables, once all that the group reads has been computed. `constants`
  // has a place for each step.
  virtual absl::Status Start(std::span<const double> constants) = 0;
  // Computes the results from `first` up to `end`, and waits for them.
  virtual absl::Status Run(int64_t first, int64_t end) = 0;
  virtual absl::StatusOr<Filled> Finish() = 0;
};

}  // namespace quern::formula
