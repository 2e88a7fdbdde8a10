#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {

// Every filter may take this many shortcut steps before it looks at a window's limits.
inline constexpr int kUncheckedSteps = 150;

// So that 32 bits can name and count the numbers of a run.
inline constexpr size_t kMaxRunClasses = (size_t{1} << (32 - LINE_BITS)) - 1;

// What a filter made of some lines.
struct Sifting {
  std::vector<Suspect> suspects;  // In any order.
  Tally tally = {};
};

// One device's tables for one SieveShape, and the code that passes windows through them.
//
// A filter names no winner. It proves that nearly every number ends its walk soon and low, and
// hands back the few for which it cannot, to be walked exactly.
class Filter {
 public:
  virtual ~Filter() = default;

  virtual size_t class_count() const = 0;

  // Compiles what numbers of this many bits need. Thread-safe, unlike the rest.
  virtual absl::Status Prepare(int number_bits) = 0;

  // Fills in look-ahead words [first, first + count). All of them come before the first Run.
  virtual absl::Status BuildLookahead(size_t first, size_t count) = 0;

  // Sifts the lines of `count` classes. No result if there are too many suspects to hold, which
  // never happens for a single class.
  virtual absl::StatusOr<std::optional<Sifting>> Run(const Window& window, int number_bits,
                                                     size_t first_class, size_t count) = 0;
};

absl::StatusOr<std::unique_ptr<Filter>> MakeGpuFilter(Gpu& gpu, const SieveShape& shape);
absl::StatusOr<std::unique_ptr<Filter>> MakeCpuFilter(Cpu& cpu, const SieveShape& shape);

}  // namespace quern::collatz
