#include <random>

#include "backends/testing.h"
#include "kernels/collatz/engine.h"
#include "kernels/collatz/scan/record_search.h"
#include "kernels/testing.h"
#include "tests/reference/collatz.h"

namespace quern::collatz {
namespace {

Cpu& Host() { return *TestCpu().AsCpu(); }

// Sweeps have no code for particular instruction sets.
void OnEveryDevice(const std::function<void(Engine&)>& test) {
  for (const std::unique_ptr<Device>& device : TestInventory().devices) {
    SCOPED_TRACE(device->info().id);
    Engine engine(*device, Host());
    test(engine);
  }
}

Record RecordOf(const reference::Maximum& best) { return {FromBig(best.n), best.value}; }

ScanResult Reference(const Range& range) {
  const auto whole = reference::WalkEveryTrajectory(ToBig(range.first), range.count());
  const auto glides = reference::WalkEveryGlide(ToBig(range.first), range.count());
  return {RecordOf(whole.peak),  RecordOf(whole.delay), RecordOf(glides.length),
          RecordOf(glides.peak), whole.delay_sum,       glides.length_sum};
}

void ExpectTheReferenceScan(const Range& range) {
  SCOPED_TRACE(ToBig(range.first).get_str() + " to " + ToBig(range.last).get_str());
  const ScanResult expected = Reference(range);
  OnEveryDevice([&](Engine& engine) {
    EXPECT_EQ(Unwrap(RunAlone(engine.Start(ScanRequest{range}))), expected);
    EXPECT_EQ(Unwrap(RunAlone(engine.Start(ScanRequest{range, {.delay = true}}))).delay,
              expected.delay);
  });
}

TEST(CollatzScan, RandomRangesMatchTheReference) {
  std::mt19937_64 random(1);
  for (const int bits : {5, 17, 18, 33, 64, 72, 73, 104, 105, 127}) {
    const u128 first = (u128{random()} << 64 | random() | u128{1} << 127) >> (128 - bits);
    for (const uint64_t longest : {10, 2'000, 100'000}) {
      ExpectTheReferenceScan({first, first + random() % longest});
    }
  }
}

TEST(CollatzScan, RangesAtTheEdgesMatchTheReference) {
  ExpectTheReferenceScan({1, 1});
  ExpectTheReferenceScan({1, 300'000});
  ExpectTheReferenceScan({~u128{0} - 29'999, ~u128{0}});
  // These climb out of three limbs, and the second also out of 128 bits.
  ExpectTheReferenceScan({(u128{1} << 71) - 20'000, (u128{1} << 71) + 20'000});
  const u128 record = FromBig(mpz_class("2358909599867980429759"));
  ExpectTheReferenceScan({record - 20'000, record + 20'000});
}

TEST(CollatzScan, FindsThePublishedRecordsBelowTenToTheEighth) {
  OnEveryDevice([&](Engine& engine) {
    const ScanResult scan = Unwrap(RunAlone(engine.Start(ScanRequest{{1, 99'999'999}})));
    EXPECT_EQ(scan.peak, Record(80'049'391, 2'185'143'829'170'100));
    EXPECT_EQ(scan.delay, Record(63'728'127, 949));
    EXPECT_EQ(scan.glide, Record(63'728'127, 613));
    EXPECT_EQ(scan.delay_sum, 17'923'493'476);
    EXPECT_EQ(scan.glide_sum, 523'898'495);
  });
}

TEST(CollatzChecksum, MatchesTheRuleInBigIntegers) {
  std::mt19937_64 random(2);
  std::vector<std::pair<mpz_class, int>> tasks = {{0, 2}, {0, 19}, {(mpz_class(1) << 48) - 1, 16}};
  for (const int bits : {40, 64, 72, 84, 100, 110, 114, 118, 122, 128}) {
    const mpz_class ones = (mpz_class(1) << (bits - 18)) - 1;
    tasks.emplace_back(ones, 18);
    tasks.emplace_back(ones - (ToBig(u128{random()} << 64 | random()) >> (129 + 18 - bits)), 18);
  }
  for (const auto& [id, size] : tasks) {
    SCOPED_TRACE(id.get_str());
    const reference::AlphaChecksum expected = reference::SumAlpha(id << size, 1 << size);
    std::vector<u128> overflows;
    overflows.reserve(expected.overflows.size());
    for (const mpz_class& n : expected.overflows) overflows.push_back(FromBig(n));
    if (overflows.size() > 10'000) overflows.clear();
    OnEveryDevice([&](Engine& engine) {
      const SweepResult sweep =
          Unwrap(RunAlone(engine.Start(Unwrap(ChecksumRequest::Parse(id.get_str(), size)))));
      EXPECT_EQ(sweep.sum, expected.checksum);
      EXPECT_EQ(sweep.overflow_count, expected.overflows.size());
      EXPECT_EQ(sweep.overflows, overflows);
    });
  }
}

TEST(CollatzChecksum, AFullBufferOfOutliersLosesNothing) {
  // Every one of these numbers overflows in its first run.
  const ChecksumRequest request = Unwrap(ChecksumRequest::Parse("2^107", 20));
  const uint64_t expected = reference::SumAlpha(ToBig(request.range.first), 1 << 20).checksum;
  OnEveryDevice([&](Engine& engine) {
    for (int run = 0; run < 3; ++run) {  // Slices grow.
      const SweepResult sweep = Unwrap(RunAlone(engine.Start(request)));
      EXPECT_EQ(sweep.overflow_count, 1 << 18);
      EXPECT_EQ(sweep.sum, expected);
    }
  });
}

TEST(CollatzChecksum, RefusesTasksPastTheLimit) {
  EXPECT_THAT(ChecksumRequest::Parse("2^88", 40), IsInvalid("from 0 to 2^88-1"));
  EXPECT_THAT(ChecksumRequest::Parse("-1", 40), IsInvalid("from 0 to"));
  EXPECT_THAT(ChecksumRequest::Parse("1", 65), IsInvalid("from 2 to 64"));
}

TEST(CollatzScan, PartsAndRestartsChangeNothing) {
  const u128 first = FromBig(mpz_class("2358909599867980329759"));
  const ScanRequest scan{{first, first + 300'000}};
  const ChecksumRequest checksum{scan.range};
  OnEveryDevice([&](Engine& engine) {
    int restarts = 0;
    const auto in_parts = [&](const auto& request) {
      decltype(Unwrap(RunAlone(engine.Start(request)))) merged;
      for (size_t index = 7; index-- > 0;) {
        merged.Merge(
            RunWithRestarts([&] { return engine.Start(request, {index, 7}); }, 1, restarts));
      }
      return merged;
    };
    EXPECT_EQ(in_parts(scan), Unwrap(RunAlone(engine.Start(scan))));
    EXPECT_EQ(in_parts(checksum), Unwrap(RunAlone(engine.Start(checksum))));
    EXPECT_GT(restarts, 0);
  });
}

TEST(CollatzRecords, AreTheNumbersThatBeatAllBefore) {
  const u128 far = u128{1} << 70;
  for (const Range range : {Range{1, 1}, {1, 200'000}, {28, 9'000}, {far, far + 9'000}}) {
    std::vector<ScanResult> singles;
    for (u128 n = std::max<u128>(range.first, 2); n <= range.last; ++n) {
      singles.push_back(Reference({n, n}));
    }
    for (const auto measure :
         {&ScanResult::peak, &ScanResult::delay, &ScanResult::glide, &ScanResult::glide_peak}) {
      const int above = range.first == 28 ? 30 : 0;
      std::vector<Record> expected, found;
      for (const ScanResult& single : singles) {
        const Record& record = single.*measure;
        if (record.value > (expected.empty() ? above : expected.back().value)) {
          expected.push_back(record);
        }
      }
      Engine engine(TestCpu(), Host());
      RecordSearch search(range, measure, above);
      while (!search.done()) {
        const ScanResult scan = Unwrap(RunAlone(engine.Start(search.next_scan())));
        std::ranges::copy(search.Advance(scan, /*was_quick=*/true), std::back_inserter(found));
      }
      EXPECT_EQ(found, expected);
      EXPECT_EQ(search.last_searched(), range.last);
    }
  }
}

}  // namespace
}  // namespace quern::collatz
