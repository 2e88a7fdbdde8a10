#pragma once

#include <span>
#include <vector>

#include "backends/cpu/cpu.h"
#include "kernels/formula/fillers/plan.h"
#include "kernels/formula/functions/lookup.h"
#include "kernels/formula/functions/pyramid.h"
#include "kernels/formula/interpreter/orders.h"

// What the host builds once for all the rows of a group.
namespace quern::formula {

// As probe() reads it.
struct KeyTable {
  u32 mask() const { return slots - 1; }

  std::vector<KeyEntry> entries;
  size_t slots = 0;
};

// For a kLookUp or kGrouped step.
absl::StatusOr<KeyTable> BuildKeyTable(Grid& grid, ThreadPool& threads, const Step& step,
                                       std::span<const double> constants, const Function& function);

// The rows of a range that are not sure to be blank.
Rect FilledPart(Grid& grid, Rect range);

absl::StatusOr<SortedNumbers> SortNumbers(Grid& grid, const Rect& range);

absl::StatusOr<Terms> TermsOnHost(Grid& grid, const Source& source);
size_t PyramidBytes(int fold, const Terms& terms);
absl::StatusOr<HostBuffer> BuildPyramid(ThreadPool& threads, int fold, const Terms& terms);

}  // namespace quern::formula
