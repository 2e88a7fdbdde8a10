#include <rapidcheck.h>

#include "base/testing.h"
#include "kernels/life/rle.h"
#include "tests/reference/life.h"

namespace quern::life {
namespace {

std::string Normalised(std::string_view rule) { return FormatRule(Unwrap(ParseRule(rule))); }

TEST(ParseRule, ReadsEverySpelling) {
  for (const char* text : {"B36/S23", "b63s32", "S23/B36", "23/36", " B36/S23 "}) {
    EXPECT_EQ(Normalised(text), "B36/S23") << text;
  }
  EXPECT_EQ(Normalised("/2"), "B2/S");
  EXPECT_EQ(Normalised("life:t8"), "B3/S23:T8,8");
  EXPECT_EQ(Normalised("B/S012345678:P1,70"), "B/S012345678:P1,70");
}

TEST(ParseRule, NamesWhatIsWrongAndWhere) {
  EXPECT_THAT(ParseRule("B39/S23"), IsInvalid("column 3: a cell has at most 8"));
  EXPECT_THAT(ParseRule("B3"), IsInvalid("column 3: expected \"/S\""));
  EXPECT_THAT(ParseRule("wireworld"), IsInvalid("column 1: expected a rule"));
  EXPECT_THAT(ParseRule("B3/S23:Q4,4"), IsInvalid("column 8: expected T"));
  EXPECT_THAT(ParseRule("B3/S23:T4,99999999999"), IsInvalid("column 11: expected a side"));
  EXPECT_THAT(ParseRule("B3/S23x"), IsInvalid("column 7"));
}

TEST(ReadRle, ReadsAGliderHoweverItIsSaved) {
  for (const char* file : {
           "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!",
           "\xEF\xBB\xBF#N Glider\r\n#C x = 1\r\nx=3,y=3\r\nbob$2\r\nbo$3o!and a remark",
           "bo$2bo$3o\n",
           "X = 3, Y = 3, RULE = LIFE\nBO$2BO$3O!",
           ".A$2.A$3A!",
       }) {
    EXPECT_EQ(Unwrap(WriteRle(Unwrap(ReadRle(file)))),
              "#CXRLE Pos=0,0 Gen=0\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n")
        << file;
  }
}

TEST(ReadRle, PlacesThePatternAsGollyDoes) {
  EXPECT_EQ(Unwrap(ReadRle("x = 5, y = 3, rule = B3/S23:T9,9\n$2o!")).Bounds(),
            Rectangle(-2, 0, 2, 1));
  const Board placed = Unwrap(ReadRle("#CXRLE Pos=-7,5 Gen=18446744073709551616\nbo!"));
  EXPECT_EQ(placed.Bounds(), Rectangle(-6, 5, 1, 1));
  EXPECT_EQ(placed.generation, mpz_class(1) << 64);
}

TEST(ReadRle, AnotherRuleKeepsTheFilesGrid) {
  const Board board = Unwrap(ReadRle("x=1,y=1,rule=B3/S23:P4,4\no!", Unwrap(ParseRule("B2/S"))));
  EXPECT_EQ(FormatRule(board.rule), "B2/S:P4,4");
}

TEST(ReadRle, NamesWhatIsWrongAndWhere) {
  EXPECT_THAT(ReadRle(""), IsInvalid("stops early"));
  EXPECT_THAT(ReadRle("x = 3, y = 3\nbo$2b"), IsInvalid("stops early"));
  EXPECT_THAT(ReadRle("x = 3, y = 3\nbo$2z!"), IsInvalid("line 2, column 5: expected b, o"));
  EXPECT_THAT(ReadRle("A.B!"), IsInvalid("column 3"));
  EXPECT_THAT(ReadRle("1000000000000000000o!"), IsInvalid("passes the limit"));
  EXPECT_THAT(ReadRle("#C\nx = 1, y = 1, rule = B9/S\no!"), IsInvalid("on line 2 of the pattern"));
  EXPECT_THAT(ReadRle("x = 5, y = 1, rule = B3/S23:T4,4\n5o!"), IsInvalid("do not fit"));
  EXPECT_THAT(ReadRle("#Life 1.06\n0 0\n"), IsInvalid("not RLE"));
  EXPECT_THAT(ReadRle("!Name: block\nOO\nOO\n"), IsInvalid("not RLE"));
  EXPECT_THAT(ReadRle(".O.\n..O\nOOO\n"), IsInvalid("RLE"));
  EXPECT_THAT(ReadRle("o1000000000$1000000000bo!"),
              FailsWith(absl::StatusCode::kResourceExhausted, "cannot allocate"));
}

TEST(WriteRle, IsReadBackCellForCell) {
  EXPECT_TRUE(rc::check([](uint8_t width, uint8_t height, uint8_t density, uint32_t seed) {
    std::mt19937 random(seed);
    const Rule rule{.grid = Grid{Topology::kPlane, width + 1, height % 9 + 1}};
    const reference::LifeGrid cells = reference::LifeGrid::Random(rule, density / 255.0, random);
    const Board board = Unwrap(ReadRle(Unwrap(WriteRle(cells.ToBoard()))));
    RC_ASSERT(reference::LifeGrid::FromBoard(board) == cells);
    RC_ASSERT(board.Bounds() == cells.ToBoard().Bounds());
  }));
}

}  // namespace
}  // namespace quern::life
