#include "service/rpc/common/files.h"

#include "service/rpc/common/testing.h"

namespace quern::service {
namespace {

TEST(Files, SmallResultsAreInlineAndLargeOnesBehindAHandle) {
  InMemoryResources resources;
  for (const size_t size : {0, 1 << 20, (1 << 20) + 1}) {
    const std::string text(size, 'x');
    v1::File file;
    Unwrap(ReturnText(resources, text, file));
    EXPECT_EQ(file.has_text(), size <= 1 << 20);
    EXPECT_EQ(file.has_handle(), size > 1 << 20);
    EXPECT_TRUE(Unwrap(OpenBytes(resources, file, "file")).bytes == text);
  }
}

TEST(Files, OnlyOpenFileDecompresses) {
  InMemoryResources resources;
  const auto file = ParseText<v1::File>(
      R"(data: "\37\213\10\0\0\0\0\0\2\3\113\114\112\6\0\302\101\44\65\3\0\0\0")");
  EXPECT_EQ(Unwrap(OpenFile(resources, file, "tree", "trees")).bytes, "abc");
  EXPECT_EQ(Unwrap(OpenBytes(resources, file, "trees")).bytes, file.data());
}

TEST(Files, ErrorsNameTheCause) {
  InMemoryResources resources;
  EXPECT_THAT(OpenBytes(resources, {}, "trees"), IsInvalid("it has no trees"));
  EXPECT_THAT(OpenBytes(resources, ParseText<v1::File>("handle: 'boards/1'"), "trees"),
              IsInvalid("does not start with \"files/\""));
}

}  // namespace
}  // namespace quern::service
