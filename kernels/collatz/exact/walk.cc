#include "kernels/collatz/exact/walk.h"

#include <bit>

#include "absl/strings/str_cat.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "base/work_context.h"

namespace quern::collatz {
namespace {

bool IsOdd(i128 x) { return (x & 1) != 0; }
bool IsOdd(const mpz_class& x) { return mpz_odd_p(x.get_mpz_t()) != 0; }

template <typename Integer>
bool FollowsSmallerMod9(const Integer& n) {
  return n % 3 == 2 || n % 9 == 4;
}

// The walk falls when it goes below `floor`, and escapes when it reaches `ceiling`, unless that is
// 0. The merge rules are those of heights.h, which docs/collatz.md derives. Cycles are found by
// Brent's algorithm.
template <typename Integer>
BasicWalk<Integer> WalkBetween(const Integer& n, const Integer& floor, const Integer& ceiling,
                               const Integer& addend, const WalkOptions& options) {
  BasicWalk<Integer> walk{.end = n, .peak = n, .run_start = n};
  const auto end = [&](Ending ending) {
    walk.ending = ending;
    return std::move(walk);
  };
  const bool merges = options.sieve == Sieve::kFull;
  if (merges && FollowsSmallerMod9(n)) return end(Ending::kMerges);

  Integer& x = walk.end;
  Integer reference = n;
  uint32_t since_odd_step = 0;
  while (walk.steps < options.step_limit) {
    if (walk.steps % 1024 == 1023) Yield();
    if (IsOdd(x)) {
      if (std::exchange(since_odd_step, 0) != 1) walk.run_start = x;
      x *= options.map.multiplier;
      x += addend;
      if (x > walk.peak) walk.peak = x;
    } else {
      x >>= 1;
      ++since_odd_step;
      ++walk.halvings;
    }
    const uint32_t reference_step = std::bit_floor(walk.steps++);

    if (x < floor) return end(Ending::kFalls);
    if (ceiling != 0 && x >= ceiling) return end(Ending::kEscapes);
    if (x == n || x == reference) {
      walk.cycle_length = x == n ? walk.steps : walk.steps - reference_step;
      return end(x == n ? Ending::kCycleMinimum : Ending::kEntersCycle);
    }
    if (std::has_single_bit(walk.steps)) reference = x;
    if (merges && since_odd_step > 1 && since_odd_step % 2 == 1 &&
        (2 * x <= 3 * n || (since_odd_step == 3 && walk.run_start <= 2 * n))) {
      return end(Ending::kMerges);
    }
  }
  return walk;
}

std::optional<BasicWalk<i128>> WalkIn128Bits(u128 n, u128 floor, const WalkOptions& options) {
  const i128 ceiling = i128{1} << (126 - std::bit_width(options.map.multiplier | 2));
  if (n >= static_cast<u128>(ceiling)) return std::nullopt;
  const BasicWalk<i128> walk = WalkBetween<i128>(n, floor, ceiling, options.map.addend, options);
  if (walk.ending == Ending::kEscapes) return std::nullopt;
  return walk;
}

Walk WalkInBigIntegers(const mpz_class& n, const mpz_class& floor, const WalkOptions& options) {
  const mpz_class ceiling = mpz_class(options.map.is_standard() ? 0 : 1) << kEscapeBits;
  return WalkBetween(n, floor, ceiling, ToBig(options.map.addend), options);
}

Walk WalkExactly(u128 n, u128 floor, const WalkOptions& options) {
  const std::optional<BasicWalk<i128>> walk = WalkIn128Bits(n, floor, options);
  if (!walk) return WalkInBigIntegers(ToBig(n), ToBig(floor), options);
  return {walk->ending,     walk->steps,       walk->halvings,        walk->cycle_length,
          ToBig(walk->end), ToBig(walk->peak), ToBig(walk->run_start)};
}

}  // namespace

absl::StatusOr<Map> ParseMap(std::string_view multiplier, std::string_view addend) {
  ASSIGN_OR_RETURN(const mpz_class a,
                   ParseBigInteger("multiplier", multiplier.empty() ? "3" : multiplier));
  ASSIGN_OR_RETURN(const mpz_class b, ParseBigInteger("addend", addend.empty() ? "1" : addend));
  if (a < 1 || a > INT32_MAX || !IsOdd(a)) {
    return InvalidInput("multiplier",
                        absl::StrCat(Quote(multiplier), " is not an odd number from 1 to 2^31-1"));
  }
  if (abs(b) > mpz_class(1) << 100 || !IsOdd(b)) {
    return InvalidInput("addend",
                        absl::StrCat(Quote(addend), " is not an odd number from -2^100 to 2^100"));
  }
  return Map{static_cast<uint32_t>(a.get_ui()), sgn(b) * static_cast<i128>(FromBig(b))};
}

absl::Status WalkOptions::Check() const {
  if (step_limit < 1 || step_limit > kMaxStepLimit) {
    return InvalidInput("step limit",
                        absl::StrCat("it must be from 1 to ", kMaxStepLimit, ", not ", step_limit));
  }
  if (sieve == Sieve::kFull && !map.is_standard()) {
    return InvalidInput("sieve", "the merge rules of `full` hold only for 3n+1; use `descent`");
  }
  return absl::OkStatus();
}

Walk WalkExactly(const mpz_class& n, const WalkOptions& options) {
  return WalkInBigIntegers(n, n, options);
}

Walk WalkExactly(u128 n, const WalkOptions& options) { return WalkExactly(n, n, options); }

std::optional<BasicWalk<i128>> WalkIn128Bits(u128 n, const WalkOptions& options) {
  return WalkIn128Bits(n, n, options);
}

absl::StatusOr<Walk> WalkToOne(u128 n) {
  if (n == 1) return Walk{.ending = Ending::kFalls, .end = 1, .peak = 1};
  Walk walk = WalkExactly(n, 2, {.step_limit = kMaxStepLimit});
  if (walk.ending != Ending::kFalls) return Undecided(n);
  return walk;
}

absl::Status Undecided(u128 n) {
  return WithReason(absl::OutOfRangeError(absl::StrCat(ToBig(n).get_str(), " is undecided after ",
                                                       kMaxStepLimit, " steps")),
                    "UNDECIDED");
}

mpz_class Step(const mpz_class& x, const Map& map) {
  if (IsOdd(x)) return map.multiplier * x + ToBig(map.addend);
  return x >> 1;
}

}  // namespace quern::collatz
