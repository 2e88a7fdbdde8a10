#include "service/device_queue.h"

#include <atomic>
#include <functional>
#include <thread>

#include "absl/synchronization/notification.h"
#include "base/errors.h"
#include "base/testing.h"

namespace quern::service {
namespace {

absl::Status KeepGoing() { return absl::OkStatus(); }

class FakeTask : public Task {
 public:
  FakeTask(int slices, std::function<absl::Status(int)> run)
      : slices_(slices), run_(std::move(run)) {}

  absl::Status Prepare() override { return absl::OkStatus(); }
  absl::Status RunSlice() override { return run_(slices_run_++); }
  bool done() const override { return slices_run_ == slices_; }
  double progress() const override { return 1.0 * slices_run_ / slices_; }

 private:
  int slices_;
  int slices_run_ = 0;
  std::function<absl::Status(int)> run_;
};

// Holds the device in one long slice until it is destroyed.
class Occupant {
 public:
  explicit Occupant(DeviceQueue& queue) : thread_([&] { Unwrap(queue.Run(task_, KeepGoing)); }) {
    running_.WaitForNotification();
  }
  ~Occupant() { released_.Notify(); }

 private:
  absl::Notification running_;
  absl::Notification released_;
  FakeTask task_{1, [this](int) {
                   running_.Notify();
                   released_.WaitForNotification();
                   return absl::OkStatus();
                 }};
  std::jthread thread_;
};

TEST(DeviceQueue, AShortTaskGoesBetweenTheSlicesOfALongOne) {
  DeviceQueue queue(2);
  std::string order;
  absl::Notification short_task_in_line;
  std::jthread other;
  FakeTask short_task(1, [&](int) { return order += 's', absl::OkStatus(); });
  FakeTask long_task(3, [&](int slice) {
    if (slice == 0) {
      other = std::jthread([&] {
        int checks = 0;  // The second comes after joining the line.
        Unwrap(queue.Run(short_task, [&] {
          if (++checks == 2) short_task_in_line.Notify();
          return absl::OkStatus();
        }));
      });
      short_task_in_line.WaitForNotification();
    }
    return order += 'L', absl::OkStatus();
  });
  Unwrap(queue.Run(long_task, KeepGoing));
  EXPECT_EQ(order, "LsLL");
}

TEST(DeviceQueue, SlicesNeverOverlap) {
  DeviceQueue queue(8);
  std::atomic<int> running = 0;
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      FakeTask task(300, [&](int) {
        EXPECT_EQ(++running, 1);
        std::this_thread::yield();
        --running;
        return absl::OkStatus();
      });
      Unwrap(queue.Run(task, KeepGoing));
    });
  }
}

TEST(DeviceQueue, RefusesPastItsCapacityAndThenRecovers) {
  DeviceQueue queue(1);
  FakeTask task(1, [](int) { return absl::OkStatus(); });
  {
    const Occupant occupant(queue);
    EXPECT_EQ(ReasonOf(queue.Run(task, KeepGoing).status()), "QUEUE_FULL");
  }
  EXPECT_TRUE(queue.Run(task, KeepGoing).ok());
}

TEST(DeviceQueue, StopsAWaitingTaskWithoutRunningIt) {
  DeviceQueue queue(2);
  const Occupant occupant(queue);
  FakeTask task(1, [](int) { return absl::InternalError("it ran"); });
  int checks = 0;
  const auto expire = [&] {
    return ++checks < 4 ? absl::OkStatus() : absl::DeadlineExceededError("late");
  };
  EXPECT_THAT(queue.Run(task, expire),
              FailsWith(absl::StatusCode::kDeadlineExceeded, "late (0% done)"));
  EXPECT_EQ(queue.length(), 1);
}

TEST(DeviceQueue, StopsALongPreparation) {
  struct NeverPrepared : FakeTask {
    using FakeTask::FakeTask;
    bool prepared() const override { return false; }
  } task(1, [](int) { return absl::InternalError("it ran"); });
  int checks = 0;
  const auto cancel = [&] { return ++checks < 4 ? absl::OkStatus() : absl::CancelledError("no"); };
  EXPECT_THAT(DeviceQueue(1).Run(task, cancel), FailsWith(absl::StatusCode::kCancelled, "no"));
}

TEST(DeviceQueue, FreesTheDeviceHoweverATaskEnds) {
  DeviceQueue queue(1);
  absl::Status stop;
  FakeTask cancelled(4, [&](int) { return stop = absl::CancelledError("no"), absl::OkStatus(); });
  EXPECT_THAT(queue.Run(cancelled, [&] { return stop; }),
              FailsWith(absl::StatusCode::kCancelled, "25% done"));
  FakeTask throwing(4, [](int) -> absl::Status { throw std::bad_alloc(); });
  EXPECT_THROW(queue.Run(throwing, KeepGoing).IgnoreError(), std::bad_alloc);
  FakeTask failing(4, [](int) { return absl::InternalError("broken"); });
  EXPECT_THAT(queue.Run(failing, KeepGoing), FailsWith(absl::StatusCode::kInternal, "broken"));
  EXPECT_EQ(queue.length(), 0);
}

}  // namespace
}  // namespace quern::service
