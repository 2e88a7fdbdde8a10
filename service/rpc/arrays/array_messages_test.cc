#include "service/rpc/arrays/array_messages.h"

#include "service/rpc/common/testing.h"

namespace quern::service {
namespace {

using testing::ElementsAre;

absl::StatusOr<arrays::Array> Read(const std::string& text) {
  InMemoryResources resources;
  return ReadArray(ParseText<v1::Array>(text), resources);
}

v1::Array RoundTrip(const std::string& text, bool is_packed = false) {
  v1::Array message;
  Unwrap(WriteElements(Unwrap(Read(text)), is_packed, message));
  return message;
}

TEST(ArrayMessages, TheTypeDefaultsByField) {
  EXPECT_EQ(kElementTypes[Unwrap(Read("numbers: 1")).type], v1::ELEMENT_TYPE_F64);
  EXPECT_EQ(kElementTypes[Unwrap(Read("integers: '1'")).type], v1::ELEMENT_TYPE_I64);
}

TEST(ArrayMessages, ElementsComeBackExactly) {
  EXPECT_THAT(RoundTrip("numbers: [0.1, -2]").numbers(), ElementsAre(0.1, -2));
  EXPECT_THAT(
      RoundTrip("element_type: ELEMENT_TYPE_U64 integers: '18446744073709551615'").integers(),
      ElementsAre("18446744073709551615"));
  EXPECT_EQ(RoundTrip("element_type: ELEMENT_TYPE_I32 numbers: -2", true).data(),
            "\xFE\xFF\xFF\xFF");
}

TEST(ArrayMessages, RefusesWhatIsNoArrayOfItsType) {
  EXPECT_THAT(Read("element_type: ELEMENT_TYPE_I32 numbers: 1.5"), IsInvalid("1.5 is not a value"));
  EXPECT_THAT(Read("element_type: ELEMENT_TYPE_U32 numbers: -1"), IsInvalid("-1 is not a value"));
  EXPECT_THAT(Read("data: 'abc'"), IsInvalid("3 bytes are not a whole number"));
  EXPECT_THAT(Read("numbers: 1 integers: '1'"), IsInvalid("it has one of"));
}

}  // namespace
}  // namespace quern::service
