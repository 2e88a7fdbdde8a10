#pragma once

// The request and the result of verifying that every number of a range leads to a smaller one.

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
  WalkOptions options;
  std::optional<mpz_class> peak_threshold;
};

// A number that never falls below itself, because it is in a cycle or enters one.
struct Exception {
  u128 n = 0;
  Ending ending = Ending::kCycleMinimum;
  uint32_t steps = 0;  // The length of the cycle.
  mpz_class cycle_minimum;

  bool operator==(const Exception&) const = default;
};

// The audit figures of docs/collatz.md, for the walks of more than LONG_WALK halvings.
struct LongWalks {
  uint64_t count = 0;
  uint64_t sum = 0;  // The sum of their long_walk_term, mod 2^64.

  void Add(const LongWalks& other) {
    count += other.count;
    sum += other.sum;
  }

  bool operator==(const LongWalks&) const = default;
};

// How many numbers each stage disposed of.
struct RemovalCounts {
  u128 by_residue = 0;
  u128 by_mod_9 = 0;
  u128 by_lookahead = 0;
  u128 by_jumps = 0;
  u128 by_exact_walk = 0;
};

// Every field but `removed` depends on the request alone: not on the device, the tables, the parts
// or the slicing.
struct Verification {
  // The number that climbs highest before its walk ends. With the full sieve, the value is its peak
  // up to the merge until Finish replaces that with its true glide peak.
  Record glide_peak;
  Record glide;  // Only with the descent sieve.
  // Ascending after Finish.
  std::vector<u128> undecided;
  std::vector<Exception> exceptions;
  std::vector<Record> high_peaks;
  LongWalks long_walks;
  RemovalCounts removed;
  // Those of `undecided` that reached 2^kEscapeBits, with their steps. Ascending after Finish.
  std::vector<Record> escapes;

  // Walks a number exactly and records it in every field but `long_walks` and `removed`. Returns
  // what it contributes to `long_walks`.
  LongWalks AddNumber(u128 n, const VerifyRequest& request);
  // Walks every number of a range exactly, and records it in all fields.
  void WalkAll(const Range& numbers, const VerifyRequest& request);

  // Merges in the result for another range. Fails if a list grows too long.
  absl::Status Merge(const Verification& other, const VerifyRequest& request);
  absl::Status CheckLists(const VerifyRequest& request) const;
  void Finish(const VerifyRequest& request);

  // The first 128 bits of a SHA-256 in hexadecimal. docs/collatz.md gives the text that is hashed.
  std::string Checksum(const VerifyRequest& request) const;

  void Save(ArchiveWriter& archive) const;
  static Verification Load(ArchiveReader& archive);
};

}  // namespace quern::collatz
