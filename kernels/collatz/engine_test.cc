#include "kernels/collatz/engine.h"

#include <algorithm>
#include <random>

#include "backends/testing.h"
#include "kernels/testing.h"
#include "tests/reference/collatz.h"

namespace quern::collatz {
namespace {

Verification Verify(Device& device, const VerifyRequest& request) {
  return Unwrap(RunAlone(Engine(device).Verify(request)));
}

Verification Reference(const Range& range, int64_t step_limit) {
  const reference::Glides glides =
      reference::WalkEveryNumber(ToBig(range.first), range.last - range.first + 1, step_limit);
  Verification result{{FromBig(glides.highest_n), glides.highest_peak}};
  for (const mpz_class& n : glides.undecided) result.undecided.push_back(FromBig(n));
  return result;
}

// With a low step limit, hundreds of numbers must come through every sieve and queue.
void ExpectTheReferenceResult(const Range& range, int64_t step_limit) {
  SCOPED_TRACE(ToBig(range.first).get_str() + " to " + ToBig(range.last).get_str());
  const Verification expected = Reference(range, step_limit);
  const Verification full = Verify(TestCpu(), {range, Sieve::kFull, step_limit});
  EXPECT_LE(full.glide_peak.value, expected.glide_peak.value);
  EXPECT_EQ(full.glide_peak,
            Reference({full.glide_peak.n, full.glide_peak.n}, step_limit).glide_peak);
  EXPECT_TRUE(std::ranges::includes(expected.undecided, full.undecided));
  OnEveryBackEnd([&](Device& device) {
    EXPECT_EQ(Verify(device, {range, Sieve::kDescent, step_limit}), expected);
    EXPECT_EQ(Verify(device, {range, Sieve::kFull, step_limit}), full);
  });
}

TEST(Collatz, RandomRangesMatchTheReference) {
  std::mt19937_64 random(1);
  for (const int bits : {5, 17, 18, 31, 33, 64, 72, 74, 75, 96, 106, 107, 127}) {
    const u128 first = (u128{random()} << 64 | random() | u128{1} << 127) >> (128 - bits);
    for (const uint64_t longest : {10, 10'000, 1'000'000}) {
      ExpectTheReferenceResult({first, first + random() % longest}, 300 + random() % 2 * 5000);
    }
  }
}

TEST(Collatz, RangesAtTheEdgesMatchTheReference) {
  ExpectTheReferenceResult({1, 1}, kDefaultStepLimit);
  ExpectTheReferenceResult({1, 1000}, 95);  // 27 takes 96 steps.
  ExpectTheReferenceResult({1, 1000}, 96);
  ExpectTheReferenceResult({~u128{0} - 99'999, ~u128{0}}, kDefaultStepLimit);
  ExpectTheReferenceResult({(u128{1} << 64) - 50'000, (u128{1} << 64) + 50'000}, kDefaultStepLimit);
}

TEST(Collatz, EveryLongGlideOfALongRangeIsFound) {
  const u128 first = (u128{1} << 71) + 12345;
  ExpectTheReferenceResult({first, first + (1 << 27) + 999}, 300);
}

// Between two path records, the first is the winner of any range that holds it.
TEST(Collatz, PlantedPathRecordsWinWhereverTheyStand) {
  const std::pair<const char*, const char*> records[] = {
      {"319804831", "1414236446719942480"},
      {"1980976057694848447", "64024667322193133530165877294264738020"},
      {"2358909599867980429759", "988229361387264324637139131613488937796184"},
  };
  OnEveryBackEnd([&](Device& device) {
    Engine engine(device);
    for (const auto& [start, peak] : records) {
      const u128 n = FromBig(mpz_class(start));
      const u128 length = 200'000'001;
      for (const Sieve sieve : {Sieve::kDescent, Sieve::kFull}) {
        const auto winner = [&](u128 first, u128 last) {
          return Unwrap(RunAlone(engine.Verify({{first, last}, sieve}))).glide_peak;
        };
        EXPECT_EQ(winner(n, n + length), Record(n, mpz_class(peak)));
        EXPECT_EQ(winner(n - length, n), Record(n, mpz_class(peak)));
        EXPECT_LT(winner(n - length, n - 1).value, mpz_class(peak));
      }
    }
  });
}

TEST(Collatz, AFullBufferOfStraysLosesNothing) {
  for (Gpu* gpu : TestGpus()) {
    const SieveShape shape = MakeShape(16, 0, false);
    const std::unique_ptr<Filter> filter = Unwrap(MakeGpuFilter(*gpu, shape));
    Window window = MakeWindow(shape, {u128{1} << 40, (u128{1} << 40) + (1 << 26) - 1});
    window.safe_height = 0;  // Every number is suspect.
    window.max_steps = 1000;
    EXPECT_FALSE(Unwrap(filter->Run(window, 41, 0, 257)).has_value());
    EXPECT_THAT(Unwrap(filter->Run(window, 41, 0, 256)),
                testing::Optional(testing::SizeIs(256 * 1024)));
  }
}

TEST(Collatz, ProgressRisesToOne) {
  Engine engine(TestCpu());
  const auto task = Unwrap(engine.Verify({{1, 100'000'000}}));
  Unwrap(task->Prepare());
  for (double before = 0; !task->done(); before = task->progress()) {
    Unwrap(task->RunSlice());
    ASSERT_THAT(task->progress(), testing::AllOf(testing::Ge(before), testing::Le(1)));
  }
  EXPECT_EQ(task->progress(), 1);
  EXPECT_EQ(task->TakeResult().glide_peak, Record(80049391, mpz_class("2185143829170100")));
}

TEST(Collatz, RefusesAStepLimitThatLeavesTooMuch) {
  Engine engine(TestCpu());
  EXPECT_THAT(RunAlone(engine.Verify({{1, 1'000'000}, Sieve::kDescent, 5})), IsInvalid("raise it"));
  EXPECT_THAT(engine.Verify({{1, 2}, Sieve::kDescent, -1}), IsInvalid("from 1 to 1000000"));
}

TEST(Collatz, PartsAndRestartsChangeNothing) {
  for (const u128 first : {u128{1}, (u128{1} << 71) + 7}) {
    for (const Sieve sieve : {Sieve::kDescent, Sieve::kFull}) {
      const VerifyRequest request{{first, first + 3'000'000}, sieve, 300};
      const Verification whole = Verify(TestCpu(), request);
      OnEveryBackEnd([&](Device& device) {
        Engine engine(device);
        int restarts = 0;
        for (const size_t count : {1, 3, 37}) {
          Verification merged;
          for (size_t index = count; index-- > 0;) {
            const auto create = [&] { return engine.Verify(request, {index, count}); };
            Unwrap(merged.Merge(RunWithRestarts(create, 1, restarts), request));
          }
          EXPECT_EQ(merged, whole) << count << " parts";
        }
        EXPECT_GT(restarts, 0);
      });
    }
  }
}

}  // namespace
}  // namespace quern::collatz
