#include "kernels/slice_pacer.h"

#include "base/testing.h"

namespace quern {
namespace {

// Runs full slices on an imaginary device that does `rate` units a second.
void RunSlices(SlicePacer& pacer, double rate, int count) {
  for (int i = 0; i < count; ++i) {
    pacer.Record(pacer.budget(), SlicePacer::Duration(pacer.budget() / rate));
  }
}

TEST(SlicePacer, FollowsTheDevicesRate) {
  SlicePacer pacer(1);
  RunSlices(pacer, 1e9, 7);
  EXPECT_NEAR(pacer.budget(), 5e6, 1);
  RunSlices(pacer, 1e7, 2);
  EXPECT_NEAR(pacer.budget(), 5e4, 1);
}

TEST(SlicePacer, LearnsNothingFromTinyCalls) {
  SlicePacer pacer(1e6);
  pacer.Record(1, std::chrono::microseconds(50));
  EXPECT_EQ(pacer.budget(), 1e6);
}

TEST(SlicePacer, DoesNotStarveWhenEverySliceIsSlow) {
  SlicePacer pacer(1e6);
  for (int i = 0; i < 20; ++i) pacer.Record(pacer.budget(), std::chrono::milliseconds(20));
  EXPECT_EQ(pacer.budget(), 1e6);
}

TEST(PiecesWithin, AlwaysMakesProgress) {
  EXPECT_EQ(PiecesWithin(10, 3, 100), 3);
  EXPECT_EQ(PiecesWithin(1, 3, 100), 1);
  EXPECT_EQ(PiecesWithin(1e300, 3, 100), 100);
}

}  // namespace
}  // namespace quern
