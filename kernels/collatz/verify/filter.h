#pragma once

// The interface between a verification and the device that sieves and bounds its numbers.

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {

// A filter may take this many shortcut steps before it checks a window's limits.
inline constexpr int kUncheckedSteps = 150;

// The most classes in one Run, so that a number's id fits in 32 bits.
inline constexpr size_t kMaxRunClasses = (size_t{1} << (32 - PROGRESSION_BITS)) - 1;

// The result of filtering some progressions.
struct FilterResult {
  std::vector<Suspect> suspects;  // In any order.
  FilterStats stats = {};
};

// One device's tables for one SieveShape, and the code that passes windows through them.
//
// A filter finds no records itself. It proves that nearly every number's walk is short and low, and
// returns the few others as suspects, for the host to walk exactly.
class Filter {
 public:
  virtual ~Filter() = default;

  virtual size_t class_count() const = 0;

  // Compiles what numbers of this many bits need. Only this method is thread-safe.
  virtual absl::Status Prepare(int number_bits) = 0;

  // Computes look-ahead words [first, first + count). All must be built before the first Run.
  virtual absl::Status BuildLookahead(size_t first, size_t count) = 0;

  // Filters the window's numbers in `count` classes. No result if there are too many suspects to
  // hold, which never happens for a single class.
  virtual absl::StatusOr<std::optional<FilterResult>> Run(const Window& window, int number_bits,
                                                          size_t first_class, size_t count) = 0;
};

absl::StatusOr<std::unique_ptr<Filter>> MakeGpuFilter(Gpu& gpu, const SieveShape& shape);
absl::StatusOr<std::unique_ptr<Filter>> MakeCpuFilter(Cpu& cpu, const SieveShape& shape);

}  // namespace quern::collatz
