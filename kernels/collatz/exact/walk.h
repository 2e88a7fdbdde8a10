#pragma once

// Walks one number in exact arithmetic. A walk is the part of a trajectory that verification needs:
// from the start until it falls below the start, merges, cycles or reaches a limit. Devices only
// narrow down the numbers to walk; every number and value that is reported comes from here.

#include <gmpxx.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/collatz/range.h"

namespace quern::collatz {

inline constexpr int64_t kDefaultStepLimit = 100'000;
inline constexpr int64_t kMaxStepLimit = 1'000'000;
inline constexpr int kEscapeBits = 256;

enum class Sieve : uint8_t {
  kDescent,  // A walk ends when it falls below its start.
  kFull,     // It also ends when it provably joins the trajectory of a smaller number.
};

// An odd n goes to multiplier * n + addend.
struct Map {
  uint32_t multiplier = 3;
  i128 addend = 1;

  bool is_standard() const { return *this == Map(); }
  bool operator==(const Map&) const = default;
};

// Empty text stands for the standard map's value.
absl::StatusOr<Map> ParseMap(std::string_view multiplier, std::string_view addend);

// What decides a walk and its end.
struct WalkOptions {
  Sieve sieve = Sieve::kDescent;
  int64_t step_limit = kDefaultStepLimit;
  Map map;

  absl::Status Check() const;
  bool operator==(const WalkOptions&) const = default;
};

enum class Ending : uint8_t {
  kFalls,
  kMerges,
  kCycleMinimum,
  kEntersCycle,
  kEscapes,    // Undecided: under a map other than 3n+1, it reached 2^kEscapeBits.
  kUndecided,  // It reached the step limit.
};

template <typename Integer>
struct BasicWalk {
  Ending ending = Ending::kUndecided;
  uint32_t steps = 0;
  uint32_t halvings = 0;
  uint32_t cycle_length = 0;  // If it found a cycle.
  Integer end = 0;
  Integer peak = 0;       // The highest value, including the start.
  Integer run_start = 0;  // The value at which the latest run of odd steps began.

  bool never_falls() const {
    return ending == Ending::kCycleMinimum || ending == Ending::kEntersCycle;
  }
  bool is_undecided() const { return ending == Ending::kEscapes || ending == Ending::kUndecided; }
};

using Walk = BasicWalk<mpz_class>;

Walk WalkExactly(const mpz_class& n, const WalkOptions& options);
Walk WalkExactly(u128 n, const WalkOptions& options);

// A far faster WalkExactly, which gives no result if a value comes near 2^127.
std::optional<BasicWalk<i128>> WalkIn128Bits(u128 n, const WalkOptions& options);

// Walks all the way to 1 under 3n+1. It is an error if that takes over kMaxStepLimit steps.
absl::StatusOr<Walk> WalkToOne(u128 n);

// The error for an undecided number, for results that have no list of them.
absl::Status Undecided(u128 n);

mpz_class Step(const mpz_class& x, const Map& map);

}  // namespace quern::collatz
