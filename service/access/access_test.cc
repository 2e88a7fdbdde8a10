#include "absl/strings/str_cat.h"
#include "base/testing.h"
#include "service/access/address.h"
#include "service/access/tokens.h"

namespace quern::service {
namespace {

constexpr char kFirst[] = "first-0123456789";
constexpr char kSecond[] = "second-0123456789";
constexpr char kAlone[] = "00112233445566778899aabbccddeeff";

TEST(Tokens, ReadsAFileAsPeopleSaveIt) {
  const Tokens tokens =
      Unwrap(Tokens::Parse(absl::StrCat("\xEF\xBB\xBF# name token\r\n\r\n ann\t", kFirst,
                                        " \r\nann ", kSecond, "\rzoë third-0123456789\n", kAlone)));
  Unwrap(tokens.refusal());
  EXPECT_EQ(tokens.Identify(kFirst), "ann");
  EXPECT_EQ(tokens.Identify(kSecond), "ann");
  EXPECT_EQ(tokens.Identify("third-0123456789"), "zoë");
  EXPECT_THAT(*tokens.Identify(kAlone), testing::MatchesRegex("token-[0-9a-f]{12}"));
  for (const char* other : {"", "ann", "token", "FIRST-0123456789", "first-012345678"})
    EXPECT_FALSE(tokens.Identify(other));
}

TEST(Tokens, ErrorsNameTheLineAndNeverTheToken) {
  for (const char* file :
       {"\nann secret-0123456789 word", "ann secret-0123456789\nbob secret-0123456789",
        "\nann sécret-0123456789", "\nuid:0 secret-0123456789"}) {
    EXPECT_THAT(Tokens::Parse(file), IsInvalid("line 2"));
    EXPECT_THAT(Tokens::Parse(file).status().ToString(), testing::Not(testing::HasSubstr("cret")));
  }
  EXPECT_THAT(Unwrap(Tokens::Parse("# none\n")).refusal(), IsInvalid("no tokens"));
}

TEST(Tokens, ALineWithNoSecretIsLeftOutAndTheRestHold) {
  for (const std::string line :
       {"bob", "zoë", "bob short", "bob 0123456789abcde", "bob #0123456789abcdef", "bob # left us",
        "ci-runner-node-0042", "nightly-benchmarks-on-the-large-node",
        "robert.smith2@biology.example.org"}) {
    const Tokens tokens = Unwrap(Tokens::Parse(absl::StrCat("ann ", kFirst, "\n", line)));
    EXPECT_THAT(tokens.refusal(), IsInvalid("line 2")) << line;
    EXPECT_FALSE(tokens.Identify(line.substr(line.rfind(' ') + 1))) << line;
    EXPECT_EQ(tokens.Identify(kFirst), "ann");
  }
}

TEST(Address, OnlyLoopbackAndUnixSocketsAreLocal) {
  for (const char* text : {"127.0.0.1:1", "127.9.9.9:0", "[::1]:80", "localhost:7440", "unix:/a",
                           "[::ffff:127.0.0.1]:1"}) {
    EXPECT_TRUE(Address(text).IsLocal()) << text;
  }
  for (const char* text :
       {"0.0.0.0:1", "[::]:1", ":7440", "7440", "192.0.2.1:1", "0:1", "", "127.0.0.1:65536"}) {
    EXPECT_FALSE(Address(text).IsLocal()) << text;
  }
}

}  // namespace
}  // namespace quern::service
