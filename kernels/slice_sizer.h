// Learns how much of one kind of work a device does in one slice.

#pragma once

#include <chrono>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace quern {

// An engine keeps one between tasks, so only its first task starts with small slices. Not
// thread-safe: it is used inside slices, of which only one runs at a time.
class SliceSizer {
 public:
  using Duration = std::chrono::duration<double>;

  // Long enough that the pause between slices costs a GPU about 1%.
  static constexpr Duration kSliceDuration = std::chrono::milliseconds(5);

  // `least_budget` is in the engine's own unit of work, and about enough to occupy the device.
  // Slices start there and never get smaller: on a device that another process shares, even an
  // empty slice can take too long, and shrinking it further would only multiply the waits.
  explicit SliceSizer(double least_budget) : least_budget_(least_budget), budget_(least_budget) {}

  // Times `work`, which does about `budget` units, at least one indivisible piece, and returns how
  // many it did.
  absl::Status Run(absl::FunctionRef<absl::StatusOr<double>(double budget)> work);

  double budget() const { return budget_; }
  void Record(double units, Duration elapsed);

 private:
  double least_budget_;
  double budget_;
};

// How many pieces of `piece_cost` fit in `budget`: at least 1 and at most `remaining`.
uint64_t PiecesWithin(double budget, double piece_cost, uint64_t remaining);

}  // namespace quern
