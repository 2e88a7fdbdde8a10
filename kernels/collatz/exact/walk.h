#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/collatz/range.h"

// Walks in exact arithmetic of any width. Every reported number and value comes from here.
namespace quern::collatz {

inline constexpr int64_t kDefaultStepLimit = 100'000;
inline constexpr int64_t kMaxStepLimit = 1'000'000;
inline constexpr int kEscapeBits = 256;

enum class Sieve : uint8_t {
  kDescent,  // A walk ends when it falls below its start.
  kFull,     // It also ends when it is seen to have joined the walk of a smaller number.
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

struct Rules {
  Sieve sieve = Sieve::kDescent;
  int64_t step_limit = kDefaultStepLimit;
  Map map;

  absl::Status Check() const;
  bool operator==(const Rules&) const = default;
};

enum class Ending : uint8_t {
  kFalls,
  kMerges,
  kCycleMinimum,
  kEntersCycle,
  kEscapes,    // Undecided, since another map than the standard one reached 2^kEscapeBits.
  kUndecided,  // At the step limit.
};

template <typename Integer>
struct WalkIn {
  Ending ending = Ending::kUndecided;
  uint32_t steps = 0;
  uint32_t halvings = 0;
  uint32_t period = 0;  // Of the cycle, if it found one.
  Integer end = 0;
  Integer peak = 0;       // The start included.
  Integer run_start = 0;  // Where the latest run of odd steps began.

  bool never_falls() const {
    return ending == Ending::kCycleMinimum || ending == Ending::kEntersCycle;
  }
  bool is_undecided() const { return ending == Ending::kEscapes || ending == Ending::kUndecided; }
};

using Walk = WalkIn<mpz_class>;

Walk WalkExactly(const mpz_class& n, const Rules& rules);
Walk WalkExactly(u128 n, const Rules& rules);

// The same, far faster, but with no result if it comes near 2^127.
std::optional<WalkIn<i128>> WalkNarrowly(u128 n, const Rules& rules);

// The whole trajectory under the standard map. It is an error if that passes kMaxStepLimit.
absl::StatusOr<Walk> WalkToOne(u128 n);

// For results that have no place to list such a number.
absl::Status Undecided(u128 n);

mpz_class Step(const mpz_class& x, const Map& map);

}  // namespace quern::collatz
