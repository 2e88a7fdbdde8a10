#include "base/text.h"

#include <rapidcheck.h>

#include <bit>
#include <cmath>

#include "base/big_integer.h"
#include "base/errors.h"
#include "base/scanner.h"
#include "base/testing.h"

namespace quern {
namespace {

TEST(DecodeText, DropsTheByteOrderMarkAndUnifiesLineEndings) {
  EXPECT_EQ(Unwrap(DecodeText("file", "\xEF\xBB\xBFx\r\né\rz\n")), "x\né\nz\n");
}

TEST(DecodeText, JoinsALineEndingThatTwoBlocksShare) {
  const std::string line((1 << 20) - 1, 'x');
  EXPECT_EQ(Unwrap(DecodeText("file", line + "\r\n\ny")), line + "\n\ny");
}

TEST(DecodeText, NamesTheFirstByteThatIsNotUtf8) {
  EXPECT_THAT(DecodeText("file", "ab\nc\xE9"),
              IsInvalid("file, line 2, column 2: this is not UTF-8"));
}

TEST(DecodeText, NamesABinaryFormat) {
  EXPECT_THAT(DecodeText("table", "PK\x03\x04\xFF"), IsInvalid("table: this is a zip archive"));
}

TEST(DecodeLines, KeepsBytesThatAreNotUtf8) {
  EXPECT_EQ(Unwrap(DecodeLines("file", "\xEF\xBB\xBF#\xE9\r\n")), "#\xE9\n");
  EXPECT_THAT(DecodeLines("file", std::string("a\0b\0", 4)), IsInvalid("not UTF-8"));
}

TEST(Scanner, CountsColumnsInCharacters) {
  Scanner in("family tree", "x\néé→");
  in.Seek(6);
  const absl::Status status = in.Expected("a name");
  EXPECT_THAT(status, IsInvalid("line 2, column 3: expected a name, found \"→\""));
  EXPECT_EQ(ReasonOf(status), "INVALID_FAMILY_TREE");
  EXPECT_EQ(PositionOf(status).value_or(TextPosition()).column, 3);
}

TEST(Quote, EscapesAndShortensWholeCharacters) {
  EXPECT_EQ(Quote("a\n\"b"), R"("a\n\"b")");
  EXPECT_EQ(Quote("caf\xE9"), "\"caf\uFFFD\"");
  EXPECT_EQ(Quote(std::string(79, 'x') + "é"), '"' + std::string(79, 'x') + "...\"");
}

TEST(ParseNumber, TakesOnlyFiniteDecimals) {
  EXPECT_EQ(ParseNumber("+1.5e3"), 1500);
  for (const char* text : {"", "nan", "inf", "1e999", "1 ", "+-1", "0x10"}) {
    EXPECT_EQ(ParseNumber(text), std::nullopt) << text;
  }
}

TEST(FormatNumber, RoundTrips) {
  EXPECT_TRUE(rc::check([](uint64_t bits, int numerator) {
    const auto value = std::bit_cast<double>(bits);
    RC_PRE(std::isfinite(value));
    RC_ASSERT(ParseNumber(FormatNumber(value)) == value);
    RC_ASSERT(ParseNumber(FormatNumber(numerator / 7.0)) == numerator / 7.0);
  }));
}

TEST(ParseBigInteger, ReadsExpressions) {
  const auto parse = [](std::string_view text) { return Unwrap(ParseBigInteger("n", text)); };
  EXPECT_EQ(parse("2^71+2^40"), mpz_class("2361183242534334234624"));
  EXPECT_EQ(parse(" 3 * 2^4 - 1 "), 47);
  EXPECT_EQ(parse("2.5E3"), 2500);
  EXPECT_EQ(parse("010_000"), 10000);
  EXPECT_EQ(parse("-7"), -7);
}

TEST(ParseBigInteger, ReadsThousandsAndPythonsPowers) {
  const auto parse = [](std::string_view text) { return Unwrap(ParseBigInteger("n", text)); };
  EXPECT_EQ(parse("63,728,127"), 63'728'127);
  EXPECT_EQ(parse("-1,000*2,000+1"), -1'999'999);
  EXPECT_EQ(parse("10**6"), 1'000'000);
  EXPECT_EQ(parse("3 * 2 ** 4"), 48);
  EXPECT_EQ(parse("1.500e3"), 1500);
  EXPECT_TRUE(rc::check([&](uint64_t number) {
    std::string text = std::to_string(number);
    for (int end = std::ssize(text) - 3; end > 0; end -= 3) text.insert(end, ",");
    RC_ASSERT(parse(text).get_ui() == number);
  }));
}

TEST(ParseBigInteger, RefusesSeparatorsThatCouldMeanSomethingElse) {
  for (const char* text :
       {"1,5", "1,00", "1,0000", "1000,000", "0,100", "1,000,", "1, 000", "1_0,000", "12,34,567"}) {
    EXPECT_THAT(ParseBigInteger("n", text), IsInvalid("only separate thousands")) << text;
  }
  EXPECT_THAT(ParseBigInteger("n", "1.000"), IsInvalid("a fraction or thousands"));
  for (const char* text : {",100", "1,000_0", "2***3", "2* *3", "2**3**2", "1e1,000"}) {
    EXPECT_THAT(ParseBigInteger("n", text), IsInvalid("expected a digit")) << text;
  }
}

TEST(ParseBigInteger, RefusesWhatIsNotAWholeNumber) {
  EXPECT_THAT(ParseBigInteger("n", ""), IsInvalid("expected a digit"));
  EXPECT_THAT(ParseBigInteger("n", "12x"), IsInvalid("column 3"));
  EXPECT_THAT(ParseBigInteger("n", "1.25e1"), IsInvalid("not a whole number"));
  EXPECT_THAT(ParseBigInteger("n", "9^99999999999999999999"), IsInvalid("more than 65536 bits"));
}

}  // namespace
}  // namespace quern
