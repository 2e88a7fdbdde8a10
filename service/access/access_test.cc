#include "base/testing.h"
#include "service/access/address.h"
#include "service/access/tokens.h"

namespace quern::service {
namespace {

TEST(Tokens, ReadsAFileAsPeopleSaveIt) {
  const Tokens tokens = Unwrap(Tokens::Parse(
      "\xEF\xBB\xBF# name token\r\n\r\n ann\tfirst \r\nann second\rzoë third\nalone"));
  EXPECT_EQ(tokens.Identify("first"), "ann");
  EXPECT_EQ(tokens.Identify("second"), "ann");
  EXPECT_EQ(tokens.Identify("third"), "zoë");
  EXPECT_THAT(*tokens.Identify("alone"), testing::MatchesRegex("token-[0-9a-f]{12}"));
  for (const char* other : {"", "ann", "token", "FIRST", "firs"})
    EXPECT_FALSE(tokens.Identify(other));
}

TEST(Tokens, ErrorsNameTheLineAndNeverTheToken) {
  for (const char* file : {"\nann secret word", "ann secret\nbob secret", "\nann sécret"}) {
    EXPECT_THAT(Tokens::Parse(file), IsInvalid("line 2"));
    EXPECT_THAT(Tokens::Parse(file).status().ToString(), testing::Not(testing::HasSubstr("cret")));
  }
  EXPECT_THAT(Tokens::Parse("# none\n"), IsInvalid("no tokens"));
}

TEST(Address, OnlyLoopbackAndUnixSocketsAreLocal) {
  for (const char* text : {"127.0.0.1:1", "127.9.9.9:0", "[::1]:80", "localhost:7440", "unix:/a"}) {
    EXPECT_TRUE(Address(text).IsLocal()) << text;
  }
  for (const char* text : {"0.0.0.0:1", "[::]:1", ":7440", "7440", "192.0.2.1:1", "0:1", ""}) {
    EXPECT_FALSE(Address(text).IsLocal()) << text;
  }
}

}  // namespace
}  // namespace quern::service
