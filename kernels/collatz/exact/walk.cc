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

// Ends below `floor`, and escapes at `ceiling` unless that is 0. The merge rules are those of
// heights.h, which docs/collatz.md derives. Cycles are found by Brent's method.
template <typename Integer>
WalkIn<Integer> WalkBetween(const Integer& n, const Integer& floor, const Integer& ceiling,
                            const Integer& addend, const Rules& rules) {
  WalkIn<Integer> walk{.end = n, .peak = n, .run_start = n};
  const auto end = [&](Ending ending) {
    walk.ending = ending;
    return std::move(walk);
  };
  const bool merges = rules.sieve == Sieve::kFull;
  if (merges && FollowsSmallerMod9(n)) return end(Ending::kMerges);

  Integer& x = walk.end;
  Integer landmark = n;
  uint32_t since_odd_step = 0;
  while (walk.steps < rules.step_limit) {
    if (walk.steps % 1024 == 1023) Yield();
    if (IsOdd(x)) {
      if (std::exchange(since_odd_step, 0) != 1) walk.run_start = x;
      x *= rules.map.multiplier;
      x += addend;
      if (x > walk.peak) walk.peak = x;
    } else {
      x >>= 1;
      ++since_odd_step;
      ++walk.halvings;
    }
    const uint32_t landmark_step = std::bit_floor(walk.steps++);

    if (x < floor) return end(Ending::kFalls);
    if (ceiling != 0 && x >= ceiling) return end(Ending::kEscapes);
    if (x == n || x == landmark) {
      walk.period = x == n ? walk.steps : walk.steps - landmark_step;
      return end(x == n ? Ending::kCycleMinimum : Ending::kEntersCycle);
    }
    if (std::has_single_bit(walk.steps)) landmark = x;
    if (merges && since_odd_step > 1 && since_odd_step % 2 == 1 &&
        (2 * x <= 3 * n || (since_odd_step == 3 && walk.run_start <= 2 * n))) {
      return end(Ending::kMerges);
    }
  }
  return walk;
}

std::optional<WalkIn<i128>> WalkNarrowly(u128 n, u128 floor, const Rules& rules) {
  const i128 ceiling = i128{1} << (126 - std::bit_width(rules.map.multiplier | 2));
  if (n >= static_cast<u128>(ceiling)) return std::nullopt;
  const WalkIn<i128> walk = WalkBetween<i128>(n, floor, ceiling, rules.map.addend, rules);
  if (walk.ending == Ending::kEscapes) return std::nullopt;
  return walk;
}

Walk WalkWidely(const mpz_class& n, const mpz_class& floor, const Rules& rules) {
  const mpz_class ceiling = mpz_class(rules.map.is_standard() ? 0 : 1) << kEscapeBits;
  return WalkBetween(n, floor, ceiling, ToBig(rules.map.addend), rules);
}

Walk WalkExactly(u128 n, u128 floor, const Rules& rules) {
  const std::optional<WalkIn<i128>> walk = WalkNarrowly(n, floor, rules);
  if (!walk) return WalkWidely(ToBig(n), ToBig(floor), rules);
  return {walk->ending,     walk->steps,       walk->halvings,        walk->period,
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

absl::Status Rules::Check() const {
  if (step_limit < 1 || step_limit > kMaxStepLimit) {
    return InvalidInput("step limit",
                        absl::StrCat("it must be from 1 to ", kMaxStepLimit, ", not ", step_limit));
  }
  if (sieve == Sieve::kFull && !map.is_standard()) {
    return InvalidInput("sieve", "the merge rules of `full` hold only for 3n+1; use `descent`");
  }
  return absl::OkStatus();
}

Walk WalkExactly(const mpz_class& n, const Rules& rules) { return WalkWidely(n, n, rules); }

Walk WalkExactly(u128 n, const Rules& rules) { return WalkExactly(n, n, rules); }

std::optional<WalkIn<i128>> WalkNarrowly(u128 n, const Rules& rules) {
  return WalkNarrowly(n, n, rules);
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
