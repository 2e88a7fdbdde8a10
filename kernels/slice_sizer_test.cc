#include "kernels/slice_sizer.h"

#include "base/testing.h"

namespace quern {
namespace {

// Runs full slices on an imaginary device that does `rate` units a second.
void RunSlices(SliceSizer& sizer, double rate, int count) {
  for (int i = 0; i < count; ++i) {
    sizer.Record(sizer.budget(), SliceSizer::Duration(sizer.budget() / rate));
  }
}

TEST(SliceSizer, FollowsTheDevicesRate) {
  SliceSizer sizer(1);
  RunSlices(sizer, 1e9, 7);
  EXPECT_NEAR(sizer.budget(), 5e6, 1);
  RunSlices(sizer, 1e7, 2);
  EXPECT_NEAR(sizer.budget(), 5e4, 1);
}

TEST(SliceSizer, LearnsNothingFromTinyCalls) {
  SliceSizer sizer(1e6);
  sizer.Record(1, std::chrono::microseconds(50));
  EXPECT_EQ(sizer.budget(), 1e6);
}

TEST(SliceSizer, DoesNotStarveWhenEverySliceIsSlow) {
  SliceSizer sizer(1e6);
  for (int i = 0; i < 20; ++i) sizer.Record(sizer.budget(), std::chrono::milliseconds(20));
  EXPECT_EQ(sizer.budget(), 1e6);
}

TEST(PiecesWithin, AlwaysMakesProgress) {
  EXPECT_EQ(PiecesWithin(10, 3, 100), 3);
  EXPECT_EQ(PiecesWithin(1, 3, 100), 1);
  EXPECT_EQ(PiecesWithin(1e300, 3, 100), 100);
}

}  // namespace
}  // namespace quern
