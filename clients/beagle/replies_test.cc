#include "clients/beagle/replies.h"

#include "base/testing.h"

namespace quern::beagle {
namespace {

SessionReply SampleReply() {
  return {.device = "cuda:0",
          .answers = {{.total = {-1.5, 2, 3}, .partitions = {{-1, 0, 0}, {-0.5, 2, 3}}},
                      {.values = {0.25, 0.75}},
                      {}}};
}

TEST(Replies, ComeBackAsTheyWent) {
  const std::vector<DeviceSummary> devices = {
      {.id = "cpu", .name = "Xeon", .runtime = "AVX2", .memory_bytes = int64_t{1} << 40},
      {.id = "opencl:0", .same_card_as = "cuda:0", .accelerator = true}};
  EXPECT_EQ(DecodeDevices(Encode(devices)), devices);
  EXPECT_EQ(DecodeSessionReply(Encode(SampleReply())), SampleReply());
  EXPECT_EQ(DecodeSessionReply(Encode(SessionReply())), SessionReply());
}

TEST(Replies, AreRefusedIfShortOrLongOrOfAnotherFormat) {
  const std::string bytes = Encode(SampleReply());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(DecodeSessionReply(bytes.substr(0, size))) << size;
  }
  EXPECT_FALSE(DecodeSessionReply(bytes + '\0'));
  EXPECT_FALSE(DecodeSessionReply('\0' + bytes.substr(1)));
}

}  // namespace
}  // namespace quern::beagle
