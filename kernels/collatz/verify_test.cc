#include <algorithm>
#include <random>

#include "backends/testing.h"
#include "kernels/collatz/engine.h"
#include "kernels/testing.h"
#include "tests/reference/collatz.h"

namespace quern::collatz {
namespace {

using testing::ElementsAre;

Cpu& Host() { return *TestCpu().AsCpu(); }

Verification Verify(Device& device, const VerifyRequest& request) {
  const Verification result = Unwrap(RunAlone(Engine(device, Host()).Start(request)));
  const RemovalCounts& removed = result.removed;
  EXPECT_EQ(removed.by_residue + removed.by_mod_9 + removed.by_lookahead + removed.by_jumps +
                removed.by_exact_walk,
            request.range.count());
  return result;
}

Verification Reference(const Range& range, int64_t step_limit) {
  const reference::Glides glides =
      reference::WalkEveryGlide(ToBig(range.first), range.count(), step_limit);
  Verification result{{FromBig(glides.peak.n), glides.peak.value},
                      {FromBig(glides.length.n), glides.length.value}};
  for (const mpz_class& n : glides.undecided) result.undecided.push_back(FromBig(n));
  if (range.first == 1) result.exceptions = {{1, Ending::kCycleMinimum, 3, 1}};
  result.long_walks = {glides.long_count, glides.long_sum};
  return result;
}

Verification WithNoSieve(const VerifyRequest& request) {
  Verification result;
  result.WalkAll(request.range, request);
  result.Finish(request);
  return result;
}

void ExpectEqual(const Verification& actual, const Verification& expected) {
  EXPECT_EQ(actual.glide_peak, expected.glide_peak);
  EXPECT_EQ(actual.glide, expected.glide);
  EXPECT_EQ(actual.undecided, expected.undecided);
  EXPECT_EQ(actual.exceptions, expected.exceptions);
  EXPECT_EQ(actual.high_peaks, expected.high_peaks);
  EXPECT_EQ(actual.long_walks, expected.long_walks);
}

// With a low step limit, hundreds of numbers must come through every sieve and queue.
void ExpectTheReferenceResult(const Range& range, int64_t step_limit) {
  SCOPED_TRACE(ToBig(range.first).get_str() + " to " + ToBig(range.last).get_str());
  const Verification expected = Reference(range, step_limit);
  const Verification full = WithNoSieve({range, {Sieve::kFull, step_limit}});
  EXPECT_EQ(full.glide_peak,
            Reference({full.glide_peak.n, full.glide_peak.n}, step_limit).glide_peak);
  EXPECT_TRUE(std::ranges::includes(expected.undecided, full.undecided));
  OnEveryBackEnd([&](Device& device) {
    ExpectEqual(Verify(device, {range, {Sieve::kDescent, step_limit}}), expected);
    ExpectEqual(Verify(device, {range, {Sieve::kFull, step_limit}}), full);
  });
}

TEST(CollatzVerify, RandomRangesMatchTheReference) {
  std::mt19937_64 random(1);
  for (const int bits : {5, 17, 18, 31, 33, 64, 72, 74, 75, 96, 106, 107, 127}) {
    const u128 first = (u128{random()} << 64 | random() | u128{1} << 127) >> (128 - bits);
    for (const uint64_t longest : {10, 150'000, 1'000'000}) {
      ExpectTheReferenceResult({first, first + random() % longest}, 300 + random() % 2 * 5000);
    }
  }
}

TEST(CollatzVerify, RangesAtTheEdgesMatchTheReference) {
  ExpectTheReferenceResult({1, 1}, kDefaultStepLimit);
  ExpectTheReferenceResult({1, 1000}, 95);  // 27 takes 96 steps.
  ExpectTheReferenceResult({1, 1000}, 96);
  ExpectTheReferenceResult({~u128{0} - 99'999, ~u128{0}}, kDefaultStepLimit);
  ExpectTheReferenceResult({(u128{1} << 64) - 50'000, (u128{1} << 64) + 50'000}, kDefaultStepLimit);
  // Its longest glide is too short for a filter to notice.
  ExpectTheReferenceResult({1 << 17, 3 << 16}, kDefaultStepLimit);
}

TEST(CollatzVerify, EveryLongWalkOfALongRangeIsFound) {
  const u128 first = (u128{1} << 71) + 12345;
  const Range range{first, first + (1 << 27) + 999};
  ExpectTheReferenceResult(range, 300);
  const Verification expected = WithNoSieve({range});
  EXPECT_GT(expected.long_walks.count, 10);
  OnEveryBackEnd([&](Device& device) { ExpectEqual(Verify(device, {range}), expected); });
}

// Between two path records, the first is the winner of any range that holds it.
TEST(CollatzVerify, PlantedPathRecordsWinWhereverTheyStand) {
  const std::pair<const char*, const char*> records[] = {
      {"319804831", "1414236446719942480"},
      {"1980976057694848447", "64024667322193133530165877294264738020"},
      {"2358909599867980429759", "988229361387264324637139131613488937796184"},
  };
  OnEveryBackEnd([&](Device& device) {
    Engine engine(device, Host());
    for (const auto& [start, peak] : records) {
      const u128 n = FromBig(mpz_class(start));
      const u128 length = 200'000'001;
      for (const Sieve sieve : {Sieve::kDescent, Sieve::kFull}) {
        const auto winner = [&](u128 first, u128 last) {
          return Unwrap(RunAlone(engine.Start(VerifyRequest{{first, last}, {sieve}}))).glide_peak;
        };
        EXPECT_EQ(winner(n, n + length), Record(n, mpz_class(peak)));
        EXPECT_EQ(winner(n - length, n), Record(n, mpz_class(peak)));
        EXPECT_LT(winner(n - length, n - 1).value, mpz_class(peak));
      }
    }
  });
}

TEST(CollatzVerify, ListsEveryPeakAboveAThresholdHoweverLow) {
  const u128 first = (u128{1} << 100) + 12345;
  for (const Sieve sieve : {Sieve::kDescent, Sieve::kFull}) {
    for (const int bits : {110, 113, 116}) {
      const VerifyRequest request{{first, first + 4'500'000}, {sieve}, mpz_class(1) << bits};
      const Verification expected = WithNoSieve(request);
      EXPECT_THAT(expected.high_peaks, testing::SizeIs(testing::Gt(3)));
      OnEveryBackEnd([&](Device& device) { ExpectEqual(Verify(device, request), expected); });
    }
  }
}

TEST(CollatzVerify, CountsWhatEachSieveRemoves) {
  const Range range{u128{1} << 71, (u128{1} << 71) + (1 << 30) - 1};
  const HostBuffer classes = Unwrap(SurvivingClasses(20, true));
  u64 past_mod_9 = 0;
  for (const ResidueClass& entry : classes.As<ResidueClass>()) {
    for (u128 n = range.first + entry.residue; n <= range.last; n += 1 << 20) {
      past_mod_9 += n % 3 != 2 && n % 9 != 4;
    }
  }
  OnEveryBackEnd([&](Device& device) {
    // OEIS A076227 has 27,328 survivors at depth 20.
    const RemovalCounts descent = Verify(device, {range}).removed;
    EXPECT_EQ(descent.by_residue, range.count() - u128{27'328} * PROGRESSION_LENGTH);
    EXPECT_EQ(descent.by_mod_9, 0);
    EXPECT_GT(descent.by_lookahead, descent.by_jumps);
    const RemovalCounts full = Verify(device, {range, {Sieve::kFull}}).removed;
    EXPECT_EQ(full.by_lookahead + full.by_jumps + full.by_exact_walk, past_mod_9);
  });
}

TEST(CollatzVerify, NamesTheCyclesOfOtherMaps) {
  const auto exceptions = [](Map map, u128 last) {
    return Verify(TestCpu(), {{1, last}, {.map = map}}).exceptions;
  };
  EXPECT_THAT(exceptions({3, -1}, 100'000),
              ElementsAre(Exception(1, Ending::kCycleMinimum, 2, 1),
                          Exception(5, Ending::kCycleMinimum, 5, 5),
                          Exception(17, Ending::kCycleMinimum, 18, 17)));
  EXPECT_THAT(exceptions({5, 1}, 8), ElementsAre(Exception(1, Ending::kCycleMinimum, 7, 1),
                                                 Exception(5, Ending::kEntersCycle, 10, 13)));
}

TEST(CollatzVerify, AWalkThatOnlyClimbsHighIsUndecided) {
  const VerifyRequest request{{1, 8}, {.map = {5, 1}}, mpz_class(1) << 200};
  const Verification result = Verify(TestCpu(), request);
  EXPECT_THAT(result.undecided, ElementsAre(7));
  EXPECT_THAT(result.escapes, ElementsAre(Record{7, 2350}));
  EXPECT_EQ(result.glide, (Record{7, 2350}));
  EXPECT_THAT(result.high_peaks, ElementsAre(result.glide_peak));
  EXPECT_GE(result.glide_peak.value, mpz_class(1) << 256);
}

TEST(CollatzVerify, ACheckpointKeepsEscapes) {
  const VerifyRequest request{{1, 200}, {.map = {5, 1}}};
  Engine engine(TestCpu(), Host());
  int restarts = 0;
  const Verification resumed =
      RunWithRestarts([&] { return engine.Start(request, {0, 1}); }, 1, restarts);
  const Verification whole = Verify(TestCpu(), request);
  EXPECT_GT(restarts, 0);
  EXPECT_EQ(resumed.escapes, whole.escapes);
  EXPECT_EQ(resumed.Checksum(request), whole.Checksum(request));
}

TEST(CollatzVerify, AFullBufferOfDeferredWalksLosesNothing) {
  for (Gpu* gpu : TestGpus()) {
    const SieveShape shape = MakeShape(16, 0, false);
    const std::unique_ptr<Filter> filter = Unwrap(MakeGpuFilter(*gpu, shape));
    Window window = MakeWindow(shape, {u128{1} << 40, (u128{1} << 40) + (1 << 26) - 1});
    window.safe_height = 0;  // Every number is suspect.
    window.max_unmeasured_steps = 1000;
    EXPECT_FALSE(Unwrap(filter->Run(window, 41, 0, 1025)).has_value());
    EXPECT_EQ(Unwrap(filter->Run(window, 41, 0, 1024)).value_or(FilterResult()).suspects.size(),
              1 << 20);
  }
}

TEST(CollatzVerify, ProgressRisesToOne) {
  Engine engine(TestCpu(), Host());
  for (const Range range : {Range{1, 100'000'000}, {1 << 17, 3 << 16}}) {
    const auto task = Unwrap(engine.Start(VerifyRequest{range}));
    Unwrap(task->Prepare());
    for (double before = 0; !task->done(); before = task->progress()) {
      Unwrap(task->RunSlice());
      ASSERT_THAT(task->progress(), testing::AllOf(testing::Ge(before), testing::Le(1)));
    }
    EXPECT_EQ(task->progress(), 1);
  }
}

TEST(CollatzVerify, RefusesListsThatGrowTooLong) {
  Engine engine(TestCpu(), Host());
  const auto verify = [&](WalkOptions options, std::optional<mpz_class> threshold = std::nullopt) {
    return RunAlone(engine.Start(VerifyRequest{{1, u128{1} << 60}, options, std::move(threshold)}));
  };
  EXPECT_THAT(verify({.step_limit = 5}), IsInvalid("need over 5 steps; raise it"));
  EXPECT_THAT(verify({}, 1000), IsInvalid("reach it; raise it"));
  EXPECT_THAT(verify({.map = {99, 1}}), IsInvalid("take a shorter range"));
  EXPECT_THAT(verify({.step_limit = -1}), IsInvalid("from 1 to 1000000"));
  EXPECT_THAT(verify({.sieve = Sieve::kFull, .map = {5, 1}}), IsInvalid("only for 3n+1"));
}

TEST(CollatzVerify, PartsAndRestartsChangeNothing) {
  for (const u128 first : {u128{1}, FromBig(mpz_class("2358909599867979429759"))}) {
    for (const Sieve sieve : {Sieve::kDescent, Sieve::kFull}) {
      const VerifyRequest request{{first, first + 3'000'000}, {sieve, 300}, ToBig(first) << 33};
      const Verification whole = Verify(TestCpu(), request);
      OnEveryBackEnd([&](Device& device) {
        Engine engine(device, Host());
        int restarts = 0;
        for (const size_t count : {1, 3, 37}) {
          Verification merged;
          for (size_t index = count; index-- > 0;) {
            const auto create = [&] { return engine.Start(request, {index, count}); };
            Unwrap(merged.Merge(RunWithRestarts(create, 1, restarts), request));
          }
          merged.Finish(request);
          ExpectEqual(merged, whole);
          EXPECT_EQ(merged.Checksum(request), whole.Checksum(request));
        }
        EXPECT_GT(restarts, 0);
      });
    }
  }
}

}  // namespace
}  // namespace quern::collatz
