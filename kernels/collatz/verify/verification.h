#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/archive.h"
#include "kernels/collatz/exact/walk.h"
#include "kernels/collatz/range.h"

namespace quern::collatz {

inline constexpr size_t kMaxListed = 10'000;

struct VerifyRequest {
  Range range;
  Rules rules;
  std::optional<mpz_class> peak_threshold;
};

// A number that never falls.
struct Exception {
  u128 n = 0;
  Ending ending = Ending::kCycleMinimum;
  uint32_t steps = 0;  // Around the cycle.
  mpz_class cycle_minimum;

  bool operator==(const Exception&) const = default;
};

// The walks of more than LONG_WALK halvings.
struct LongWalks {
  uint64_t count = 0;
  uint64_t sum = 0;  // Of weigh_long_walk.

  void Add(const LongWalks& other) {
    count += other.count;
    sum += other.sum;
  }

  bool operator==(const LongWalks&) const = default;
};

// How many numbers each stage disposed of.
struct Removed {
  u128 by_residue = 0;
  u128 by_mod_9 = 0;
  u128 by_lookahead = 0;
  u128 by_jumps = 0;
  u128 by_exact_walk = 0;
};

// All but `removed` depends on the request alone: not on the device, the tables, the parts or the
// slicing.
struct Verification {
  // Of the number that climbs highest before its walk ends. Until Finish, the value is that height.
  Record glide_peak;
  Record glide;  // Only with the descent sieve.
  // Ascending after Finish.
  std::vector<u128> undecided;
  std::vector<Exception> exceptions;
  std::vector<Record> high_peaks;
  LongWalks long_walks;
  Removed removed;
  // Those of `undecided` that reached 2^kEscapeBits, with their steps. Ascending after Finish.
  std::vector<Record> escapes;

  // Walks a number exactly and adds what it shows, except to `long_walks` and `removed`. Returns
  // its share of the former.
  LongWalks Walk(u128 n, const VerifyRequest& request);
  // Walks every number, and adds everything.
  void WalkAll(const Range& numbers, const VerifyRequest& request);

  // Adds the result of other numbers. Fails if a list grows too long.
  absl::Status Merge(const Verification& other, const VerifyRequest& request);
  absl::Status CheckLists(const VerifyRequest& request) const;
  void Finish(const VerifyRequest& request);

  // The first 128 bits of a SHA-256 in hexadecimal. docs/collatz.md gives the text that is hashed.
  std::string Checksum(const VerifyRequest& request) const;

  void Save(ArchiveWriter& archive) const;
  static Verification Load(ArchiveReader& archive);
};

}  // namespace quern::collatz
