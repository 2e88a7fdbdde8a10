#include "kernels/collatz/tables/tables.h"

#include <map>
#include <random>
#include <set>

#include "base/testing.h"
#include "kernels/collatz/exact/walk.h"
#include "kernels/collatz/tables/survivor_counts.h"

namespace quern::collatz {
namespace {

mpz_class Shortcut(const mpz_class& x) { return x % 2 == 0 ? mpz_class(x / 2) : (3 * x + 1) / 2; }

mpz_class Power(const mpz_class& base, uint64_t exponent) {
  mpz_class power;
  mpz_pow_ui(power.get_mpz_t(), base.get_mpz_t(), exponent);
  return power;
}

// Whether x is on the walk of a number below n, by searching a few steps backwards and forwards.
bool FollowsSmaller(const mpz_class& x, const mpz_class& n, int depth) {
  if (x < n) return true;
  if (depth == 0 || x > n * Power(3, depth) / Power(2, depth) + 1) return false;
  return (x % 3 == 2 && FollowsSmaller((2 * x - 1) / 3, n, depth - 1)) ||
         FollowsSmaller(2 * x, n, depth - 1);
}

TEST(Heights, AClimbCoversAnOddStepOfTheSmallestFilteredNumber) {
  const mpz_class x = int{SMALLEST_FILTERED};
  EXPECT_LT(Power(3 * x + 1, HALVING), Power(2 * x, HALVING) << CLIMB);
  // And one unit less is below a factor of 3/2, as the first merge rule needs.
  EXPECT_LT(Power(2, HALVING + CLIMB - 1), Power(3, HALVING));
}

TEST(SurvivingClasses, AreCountedByOeisA076227) {
  for (const auto& [depth, count] : {std::pair{2, 1}, {5, 4}, {10, 64}, {16, 2114}, {20, 27328}}) {
    EXPECT_EQ(Unwrap(SurvivingClasses(depth, false)).As<ResidueClass>().size(), count) << depth;
  }
}

TEST(SurvivingClasses, LeaveOutOnlyNumbersThatJoinASmallerOne) {
  constexpr int kDepth = 13;
  const HostBuffer classes = Unwrap(SurvivingClasses(kDepth, true));
  std::set<u32> survivors;
  for (const ResidueClass& entry : classes.As<ResidueClass>()) survivors.insert(entry.residue);
  EXPECT_LT(survivors.size(), 367);  // What descent alone leaves.

  for (u32 residue = 0; residue < 1 << kDepth; ++residue) {
    if (survivors.contains(residue)) continue;
    const mpz_class n = SMALLEST_FILTERED + residue;
    mpz_class x = n;
    bool joins = false;
    for (int step = 1; step <= kDepth && !joins; ++step) {
      x = Shortcut(x);
      joins = FollowsSmaller(x, n, step);
    }
    EXPECT_TRUE(joins) << n;
  }
}

TEST(MergedClasses, StandForEveryResidueOnce) {
  constexpr int kDepth = 12;
  std::map<std::pair<int, mpz_class>, std::pair<u32, u32>> expected, listed;
  for (u32 residue = 0; residue < 1 << kDepth; ++residue) {
    mpz_class x = residue;
    int odd_steps = 0;
    for (int step = 0; step < kDepth; ++step, x = Shortcut(x)) odd_steps += x % 2 == 1;
    ++expected.try_emplace({odd_steps, x}, residue, 0).first->second.second;
  }
  const HostBuffer classes = Unwrap(MergedClasses(kDepth));
  for (const ResidueClass& entry : classes.As<ResidueClass>()) {
    listed[{entry.odd_steps, value_of(entry)}] = {entry.residue, entry.weight};
  }
  EXPECT_EQ(listed, expected);
}

TEST(DescentStats, AgreesWithTheTables) {
  for (int depth = 0; depth <= 22; ++depth) {
    EXPECT_EQ(ComputeDescentStats(depth).survivors, Unwrap(CountSurvivors(depth)).count) << depth;
  }
  EXPECT_THAT(CountSurvivors(1001), IsInvalid("from 0 to 1000"));
}

// Heights overstate a walk by less than one unit for each 678 odd steps. So they could be wrong
// only about a walk that they put within that of a fall or a merge.
TEST(Heights, AreExactAsFarAsTheyAreReliedOn) {
  for (int steps = 1; steps <= MAX_EXACT_STEPS; ++steps) {
    for (int odd = steps / 2; odd <= std::min(steps, 2 * steps / 3 + 3); ++odd) {
      const i32 height = height_after(steps, odd);
      const mpz_class above = Power(3, odd), below = Power(2, steps);
      ASSERT_EQ(height > 0, above > below) << steps << " " << odd;
      if (steps > MAX_COUNTED_STEPS || steps == 1) continue;
      ASSERT_EQ(height >= CLIMB, 2 * above > 3 * below) << steps << " " << odd;
      ASSERT_EQ(height > HALVING, above > 2 * below) << steps << " " << odd;
    }
  }
}

TEST(BoundWalk, IsNeverBelowTheExactWalkAndCloseToIt) {
  std::mt19937_64 random(1);
  for (const Sieve sieve : {Sieve::kDescent, Sieve::kFull}) {
    const std::vector<Jump> jumps = JumpTable(13, sieve == Sieve::kFull);
    for (int i = 0; i < 3000; ++i) {
      // Trailing ones make it climb.
      const u128 n = (u128{random()} << 64 | random()) >> (random() % 110) | SMALLEST_FILTERED |
                     ((u128{2} << (random() % 60)) - 1);
      const auto [bound, steps] = bound_walk(n, n >> 64, jumps.data(), 13, sieve == Sieve::kFull);
      const Walk walk = WalkExactly(n, {sieve});
      ASSERT_GE(steps, walk.halvings) << ToBig(n);
      const double peak = walk.peak.get_d() / 2;
      const double height = int{HALVING} * std::log2(peak / static_cast<double>(n));
      ASSERT_GE(bound, height) << ToBig(n);
      if (sieve == Sieve::kDescent) {
        ASSERT_LT(bound, height + 13 * int{CLIMB}) << ToBig(n);
      }
    }
  }
}

TEST(BoundWalk, CountsLongWalksExactly) {
  std::mt19937_64 random(2);
  for (const Sieve sieve : {Sieve::kDescent, Sieve::kFull}) {
    const std::vector<Jump> jumps = JumpTable(13, sieve == Sieve::kFull);
    for (int counted = 0; counted < 5000;) {
      const u128 n =
          u128{random() | 256} << 64 | random() | ((u128{1} << (20 + random() % 40)) - 1);
      const i32 steps = bound_walk(n, n >> 64, jumps.data(), 13, sieve == Sieve::kFull).steps;
      // The mod-9 rule ends some walks before their first step.
      if (n % 3 != 0 || steps <= LONG_WALK || steps > MAX_COUNTED_STEPS) continue;
      ASSERT_EQ(steps, WalkExactly(n, {sieve}).halvings) << ToBig(n);
      ++counted;
    }
  }
}

TEST(ParseRange, NamesWhatIsWrong) {
  EXPECT_EQ(Unwrap(ParseRange("1", "2^128")).last, ~u128{0});
  EXPECT_THAT(ParseRange("0", "5"), IsInvalid("start \"0\" is below 1"));
  EXPECT_THAT(ParseRange("-3", "5"), IsInvalid("is below 1"));
  EXPECT_THAT(ParseRange("9", "5"), IsInvalid("end \"5\" is not above start \"9\""));
  EXPECT_THAT(ParseRange("5", "5"), IsInvalid("excludes its end"));
  EXPECT_THAT(ParseRange("5", "2^128+1"), IsInvalid("limit of 2^128"));
  EXPECT_THAT(ParseRange("5", "six"), IsInvalid("end, line 1, column 1"));
}

}  // namespace
}  // namespace quern::collatz
