#include "service/scheduler/placement.h"

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "service/scheduler/fakes.h"

namespace quern::service {
namespace {

class PlacementTest : public testing::Test {
 protected:
  // Such as "cuda:0 cuda:1 in 8".
  std::string Where(std::string_view devices = "auto") {
    const Placement placement = Unwrap(Place(work, Unwrap(device_pool->Select(devices))));
    std::string text;
    for (const Placement::Assignment& assignment : placement.assignments)
      text += assignment.scheduled->id() + " ";
    return absl::StrCat(text, "in ", placement.part_count);
  }

  const std::unique_ptr<DevicePool> device_pool =
      MakeDevicePool({{"cuda:0", "a"},
                      {"cuda:1", "b"},
                      {"opencl:0", "a"},
                      {"opencl:1", "slow", 1e12},
                      {"opencl:2", "", 1e15, /*is_accelerator=*/false}});
  FakeWork work;
};

TEST_F(PlacementTest, TinyWorkStaysOnTheCpuAndLargeWorkDoesNot) {
  work.estimate = {.double_operations = 1e7};
  EXPECT_EQ(Where(), "cpu in 1");
  EXPECT_EQ(Where("CUDA:1"), "cuda:1 in 1");
  work.estimate = {.double_operations = 1e9};
  EXPECT_EQ(Where(), "cuda:0 in 1");
}

TEST_F(PlacementTest, NarrowWorkAndManyLaunchesFavourTheCpu) {
  work.estimate = {.integer_operations = 1e10, .width = 1};
  EXPECT_EQ(Where(), "cpu in 1");
  work.estimate = {.integer_operations = 1e10, .launches = 1e5};
  EXPECT_EQ(Where(), "cpu in 1");
}

TEST_F(PlacementTest, WorkGoesToItsData) {
  work.estimate = {.double_operations = 1e6, .copied_bytes = 1e6};
  for (const std::string id : {"cpu", "cuda:1"}) {
    work.special_estimates = {{id, {.double_operations = 1e6, .resident_bytes = 1e6}}};
    EXPECT_EQ(Where(), id + " in 1");
  }
}

TEST_F(PlacementTest, AnIdleGpuIsPreferredAndBothViewsOfACardShareAQueue) {
  work.estimate = {.double_operations = 1e12};
  const DeviceQueue::Ticket busy(Unwrap(device_pool->Select("opencl:0")).front()->physical.queue,
                                 {});
  EXPECT_EQ(Where(), "cuda:1 in 1");
}

TEST_F(PlacementTest, LongDivisibleWorkSpreadsOverEachFastCardOnce) {
  work.max_parts = 1000;
  work.estimate = {.integer_operations = 1e11};
  EXPECT_EQ(Where(), "cuda:0 in 1");
  work.estimate = {.integer_operations = 2e13};
  EXPECT_EQ(Where(), "cuda:0 cuda:1 in 8");
  EXPECT_EQ(Where("opencl:0, cuda"), "opencl:0 cuda:1 in 8");
  work.estimate = {.integer_operations = 1e30};
  EXPECT_EQ(Where(), "cuda:0 cuda:1 in 64");
  work.max_parts = 1;
  EXPECT_EQ(Where(), "cuda:0 in 1");
}

TEST_F(PlacementTest, WorkThatDoesNotFitGoesElsewhereOrIsRefused) {
  work.estimate = {.double_operations = 1e12, .device_bytes = 1.1e9};
  EXPECT_EQ(Where(), "cpu in 1");
  EXPECT_THAT(Place(work, Unwrap(device_pool->Select("cuda"))),
              FailsWith(absl::StatusCode::kResourceExhausted, "cuda:0: cannot allocate"));
}

TEST(DevicePool, ADeviceThatFailsItsTestIsUnavailable) {
  const auto device_pool = MakeDevicePool({{"cuda:0"}, {"cuda:1"}}, [](Device& device) {
    return device.info().id == "cuda:0" ? absl::InternalError("2+2=5") : absl::OkStatus();
  });
  EXPECT_THAT(device_pool->Select("cuda:0"),
              FailsWith(absl::StatusCode::kFailedPrecondition, "2+2=5"));
  EXPECT_EQ(Unwrap(device_pool->Select("cuda")).size(), 1);
  EXPECT_EQ(ReasonOf(device_pool->Select("cuda:1,cuda:2").status()), "UNKNOWN_DEVICE");
}

TEST(DevicePool, AFailureIsFatalOnlyIfTheDeviceThenFailsItsTest) {
  absl::Status check;
  const auto device_pool = MakeDevicePool({{"cuda:0"}}, [&](Device&) { return check; });
  const absl::Status failure = WithReason(absl::InternalError("bad launch"), "DEVICE_FAILURE");
  EXPECT_EQ(device_pool->Diagnose(failure), failure);
  EXPECT_TRUE(device_pool->health().ok());
  check = failure;
  EXPECT_EQ(ReasonOf(device_pool->Diagnose(failure)), "DEVICE_LOST");
  EXPECT_EQ(ReasonOf(device_pool->Diagnose(failure)), "SHUTTING_DOWN");
  EXPECT_FALSE(device_pool->health().ok());
}

}  // namespace
}  // namespace quern::service
