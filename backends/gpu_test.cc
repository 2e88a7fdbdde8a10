#include "backends/gpu.h"

#include <numeric>

#include "backends/resident_data.h"
#include "backends/testing.h"

namespace quern {
namespace {

using testing::ElementsAre;

TEST(Gpu, WarpOperationsExchangeValuesBetweenLanes) {
  const ProgramSource source{R"(
    KERNEL(WARP_SIZE) exchange(GLOBAL u32* out, u32 factor) {
      DECLARE_WARP(warp);
      const u32 value = warp.lane * factor;
      out[4 * warp.lane] = warp_read(warp, value, 7);
      out[4 * warp.lane + 1] = warp_read_below(warp, value, 2);
      out[4 * warp.lane + 2] = warp_read_above(warp, value, 1);
      out[4 * warp.lane + 3] = warp_vote(warp, warp.lane % 4 == 0);
    })"};
  for (Gpu* gpu : TestGpus()) {
    std::array<std::array<uint32_t, 4>, 32> lanes{};
    const Buffer out = Unwrap(gpu->Allocate(sizeof lanes));
    Unwrap(gpu->stream().Launch(*Unwrap(gpu->programs().Get(source)), "exchange", {.threads = 32},
                                {out, uint32_t{10}}));
    Unwrap(gpu->stream().Read(out, lanes));
    EXPECT_THAT(lanes[1], ElementsAre(70, 10, 20, 0x11111111));
    EXPECT_THAT(lanes[31], ElementsAre(70, 290, 310, 0x11111111));
  }
}

TEST(Gpu, ReportsTheCompilersMessage) {
  for (Gpu* gpu : TestGpus()) {
    EXPECT_THAT(gpu->programs().Get({"KERNEL(1) broken() { undeclared_name; }"}),
                FailsWith(absl::StatusCode::kInternal, "undeclared_name"));
  }
}

TEST(Gpu, RefusesMoreMemoryThanItHasAndReusesWhatIsReleased) {
  for (Gpu* gpu : TestGpus()) {
    EXPECT_THAT(gpu->Allocate(gpu->info().memory_bytes + 1),
                FailsWith(absl::StatusCode::kResourceExhausted, gpu->info().id));
    const MemoryHandle released = Unwrap(gpu->Allocate(1000)).handle();
    EXPECT_EQ(gpu->memory().allocated(), 0);
    EXPECT_EQ(Unwrap(gpu->Allocate(1000)).handle(), released);
  }
}

TEST(ResidentData, IsCopiedOnceToWhereItIsNeeded) {
  const std::vector<int> values = {3, 1, 4};
  for (Gpu* gpu : TestGpus()) {
    const ResidentData from_host(Unwrap(HostBuffer::CopyOf(values)));
    const Buffer* copy = Unwrap(from_host.On(*gpu));
    EXPECT_EQ(Unwrap(from_host.On(*gpu)), copy);
    std::vector<int> read(3);
    Unwrap(gpu->stream().Read(*copy, read));
    EXPECT_EQ(read, values);

    const ResidentData from_gpu(*gpu, Unwrap(gpu->Upload(values)), 3 * sizeof(int));
    EXPECT_TRUE(std::ranges::equal(Unwrap(from_gpu.OnHost<int>()), values));
  }
}

}  // namespace
}  // namespace quern
