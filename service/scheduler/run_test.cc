#include "service/scheduler/run.h"

#include <latch>
#include <thread>

#include "absl/synchronization/notification.h"
#include "base/errors.h"
#include "service/scheduler/fakes.h"

namespace quern::service {
namespace {

using testing::ElementsAre;
using testing::Pair;

struct FakeCheckpoints final : Checkpoints {
  absl::Duration interval() const override { return absl::Hours(1); }

  void Restore(size_t part, Task& task) override {
    if (slices.contains(part)) static_cast<FakeTask&>(task).slices_done = slices[part];
  }

  void Save(size_t part, const Task& task) override {
    slices[part] = static_cast<const FakeTask&>(task).slices_done;
  }

  std::map<size_t, int> slices;
};

class RunTest : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<service::Run>> Admit(Work& admitted, std::string_view devices,
                                                      size_t parts = 1,
                                                      Run::Options options = {.caller = ""}) {
    return Run::Admit(*device_pool, admitted,
                      Unwrap(Place(admitted, Unwrap(device_pool->Select(devices)), parts)),
                      std::move(options));
  }

  const std::unique_ptr<DevicePool> device_pool = MakeDevicePool({{"cuda:0"}, {"cuda:1"}});
  FakeWork work;
};

TEST_F(RunTest, SlicesOnOneDeviceNeverOverlap) {
  int unguarded = 0;
  std::atomic<int> running = 0;
  {
    std::vector<std::jthread> callers(8);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        FakeWork mine;
        mine.slices = 200;
        mine.on_slice = [&](auto&) {
          EXPECT_EQ(++running, 1);
          std::this_thread::yield();
          ++unguarded;
          --running;
          return absl::OkStatus();
        };
        Unwrap(Unwrap(Admit(mine, "cuda:0", 1, {}))->Execute(absl::OkStatus));
      });
    }
  }
  EXPECT_EQ(unguarded, 1600);
}

TEST_F(RunTest, AQueuedRunStopsWithoutWaitingForItsTurn) {
  DeviceQueue::Ticket holder(Unwrap(device_pool->Select("cuda:0")).front()->physical.queue, {});
  Unwrap(holder.AwaitTurn(absl::OkStatus));
  int asked = 0;
  const auto should_stop = [&] { return ++asked < 4 ? absl::OkStatus() : absl::CancelledError(); };
  EXPECT_THAT(Unwrap(Admit(work, "cuda:0"))->Execute(should_stop),
              FailsWith(absl::StatusCode::kCancelled, "0% done"));
}

TEST_F(RunTest, AdmissionBoundsCallsAndMemoryUntilTheRunGoes) {
  work.estimate.device_bytes = 6e8;
  auto first = Unwrap(Admit(work, "cuda:0"));
  EXPECT_EQ(ReasonOf(Admit(work, "cuda:0").status()), "MEMORY_BUSY");
  FakeWork small;
  const auto second = Unwrap(Admit(small, "cuda:0"));
  EXPECT_EQ(ReasonOf(Admit(small, "cuda:0").status()), "QUEUE_FULL");
  EXPECT_EQ(Unwrap(Admit(work, "cuda:1,cuda:0", 2))->report().shares.size(), 1);
  first.reset();
  EXPECT_TRUE(Admit(work, "cuda:0").ok());
}

TEST_F(RunTest, DevicesWorkOnPartsAtOnceAndEachPartIsCollectedOnce) {
  std::latch both_working(2);
  work.on_slice = [&](auto&) {
    thread_local bool has_met = false;
    if (!std::exchange(has_met, true)) both_working.arrive_and_wait();
    return absl::OkStatus();
  };
  std::atomic<double> counted = 0;
  const auto run = Unwrap(
      Admit(work, "cuda", 5, {.count_work = [&](auto&, double units) { counted += units; }}));
  std::jthread([&] { Unwrap(run->Execute(absl::OkStatus)); }).join();
  EXPECT_THAT(work.collected, ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(run->report().fraction, 1);
  EXPECT_NEAR(counted, 100, 1e-9);
}

TEST_F(RunTest, AFailureOnOneDeviceStopsTheOthers) {
  work.slices = INT_MAX;
  work.on_slice = [](const Device& device) {
    if (device.info().id == "cuda:1") throw std::bad_alloc();
    return absl::OkStatus();
  };
  EXPECT_EQ(ReasonOf(Unwrap(Admit(work, "cuda", 2))->Execute(absl::OkStatus)), "OUT_OF_MEMORY");
}

TEST_F(RunTest, ShutdownSavesAndTheNextRunRepeatsNothing) {
  int slices = 0;
  work.on_slice = [&](auto&) { return ++slices, absl::OkStatus(); };
  FakeCheckpoints checkpoints;
  const auto should_stop = [&] { return slices < 6 ? absl::OkStatus() : ShuttingDown(); };
  EXPECT_FALSE(
      Unwrap(Admit(work, "cpu", 3, {.checkpoints = &checkpoints}))->Execute(should_stop).ok());
  EXPECT_THAT(checkpoints.slices, ElementsAre(Pair(0, 4), Pair(1, 2)));

  work.collected.clear();
  Unwrap(Unwrap(Admit(work, "cpu", 3, {.checkpoints = &checkpoints}))->Execute(absl::OkStatus));
  EXPECT_EQ(slices, 12);
  EXPECT_THAT(work.collected, ElementsAre(0, 1, 2));
}

TEST(ProgressMeter, TheRateIsRecentAndLeavesOutWhatWasRestored) {
  ProgressMeter meter(2);
  meter.Restore(0, 1);
  EXPECT_EQ(meter.fraction(), 0.5);
  EXPECT_EQ(meter.fraction_per_second(), 0);
  double fraction = 0;
  absl::Time now;
  for (const double step : {0.02, 0.004}) {
    for (int second = 0; second < 20; ++second, now += absl::Seconds(1)) {
      meter.Advance(1, fraction += step, now, now + absl::Seconds(1));
    }
    EXPECT_NEAR(meter.fraction_per_second(), step / 2, 1e-12);
  }
}

}  // namespace
}  // namespace quern::service
