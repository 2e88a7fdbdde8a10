#include <map>

#include "base/testing.h"
#include "kernels/collatz/exact/explanation.h"
#include "kernels/collatz/exact/plot.h"

namespace quern::collatz {
namespace {

mpz_class After(mpz_class x, uint32_t steps) {
  for (; steps > 0; --steps) x = x % 2 == 0 ? mpz_class(x / 2) : 3 * x + 1;
  return x;
}

TEST(Explain, GivesWitnessesThatHoldInBigIntegers) {
  gmp_randclass random(gmp_randinit_default);
  std::map<std::pair<bool, uint32_t>, int> merges_by_rule;
  for (int i = 0; i < 30'000; ++i) {
    // Trailing ones make it climb.
    const mpz_class n =
        i < 3000 ? mpz_class(i + 2) : (random.get_z_bits(1 + i % 300) + 2) | ((1 << i % 13) - 1);
    for (const Sieve sieve : {Sieve::kDescent, Sieve::kFull}) {
      const auto [walk, smaller, smaller_steps] = Unwrap(Explain(n, {sieve}));
      ASSERT_EQ(After(n, walk.steps), walk.end) << n;
      if (walk.ending == Ending::kFalls) {
        ASSERT_LT(walk.end, n);
        ASSERT_GE(After(n, walk.steps - 1), n);
      } else {
        ASSERT_EQ(std::pair(walk.ending, sieve), std::pair(Ending::kMerges, Sieve::kFull)) << n;
        ASSERT_TRUE(smaller >= 1 && smaller < n) << n;
        ASSERT_EQ(After(smaller, smaller_steps), walk.end) << n;
        ++merges_by_rule[{walk.steps == 0, std::min(smaller_steps, 3U)}];
      }
      if (n >> 128 == 0) {
        ASSERT_EQ(WalkExactly(FromBig(n), {sieve}).steps, walk.steps) << n;
      }
    }
  }
  EXPECT_EQ(merges_by_rule.size(), 4);
}

TEST(Explain, NamesWhatIsNoFall) {
  EXPECT_EQ(Unwrap(Explain(1, {})).walk.ending, Ending::kCycleMinimum);
  EXPECT_EQ(Unwrap(Explain(27, {.step_limit = 95})).walk.ending, Ending::kUndecided);
  EXPECT_EQ(Unwrap(Explain(3, {.map = {3, 5}})).walk.ending, Ending::kEntersCycle);
  EXPECT_THAT(ParseStart("0"), IsInvalid("\"0\" is below 1"));
}

TEST(ParseMap, NamesWhatIsWrong) {
  EXPECT_TRUE(Unwrap(ParseMap("", "")).is_standard());
  EXPECT_EQ(Unwrap(ParseMap("5", "-2^70-1")), Map(5, -(i128{1} << 70) - 1));
  EXPECT_THAT(ParseMap("4", ""), IsInvalid("multiplier: \"4\" is not an odd number"));
  EXPECT_THAT(ParseMap("", "2^100+1"), IsInvalid("to 2^100"));
}

TEST(Trace, MeasuresTwentySeven) {
  const Trajectory path = Unwrap(Trace(27));
  EXPECT_EQ(std::tuple(path.delay, path.odd_steps, path.glide, path.peak_step),
            std::tuple(111, 41, 96, 77));
  EXPECT_EQ(std::tuple(path.peak, path.glide_peak, path.value_sum), std::tuple(9232, 9232, 101440));
  EXPECT_THAT(Unwrap(ValuesAsText(27, path)), testing::AllOf(testing::StartsWith("27\n82\n41\n"),
                                                             testing::EndsWith("\n4\n2\n1\n")));
}

TEST(Trace, FollowsThousandsOfDigitsAndKeepsItsOutputSmall) {
  const mpz_class n = (mpz_class(1) << 10'000) - 1;
  const Trajectory path = Unwrap(Trace(n));
  EXPECT_EQ(After(n, path.delay - 1), 2);
  EXPECT_EQ(After(n, path.peak_step), path.peak);
  EXPECT_LT(Plot(n, path).size(), 40'000);
  EXPECT_THAT(ValuesAsText(n, path), IsInvalid("ask for the plot instead"));
}

}  // namespace
}  // namespace quern::collatz
