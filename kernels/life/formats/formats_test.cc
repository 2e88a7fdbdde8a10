#include <rapidcheck.h>

#include "absl/strings/str_cat.h"
#include "base/testing.h"
#include "kernels/life/formats/patterns.h"
#include "kernels/testing.h"
#include "tests/reference/life.h"

namespace quern::life {
namespace {

using reference::LifeCells;

std::string BoundsOf(std::string_view file, std::string_view rule = "") {
  return Describe(Unwrap(ReadPattern(file, rule)).Bounds());
}

TEST(ReadPattern, ReadsAGliderHoweverItIsSaved) {
  for (const char* file : {
           "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!",
           "\xEF\xBB\xBF#N Glider\r\n#C x = 1\r\nx=3,y=3\r\nbob$2\r\nbo$3o!and a remark",
           "\n\nbo$2bo$3o\n",
           "X = 3, Y = 3, RULE = LIFE\nBO$2BO$3O!",
           "!Glider\n#r 23/3\nx = 3, y = 3\nbo$\n#C between\n2bo$3o!",
           ".A$2.A$3A!",
           ".O\n..O\nOOO",
           "!Name: Glider, $5 = cheap!\r\n!\r\n.O. \r\n..O\r\nOOO\r\n\r\n",
           "\n.o.\n..o\nooo\n",
           "#Life 1.05\n#D Glider\n#N\n#P 1 0\n*\n.*\n\n#P 0 2\n***\n",
           "#P 0 0\n.*\n..*\n***\n",
           "#LIFE 1.06\n1 0\n2\t1\n\n 0 2 \n1 2\n2 2\n2 2",
           "1 0\n2 1\n0 2\n1 2\n2 2\n",
           "[M2] (golly 4.2)\n#R B3/S23\n#C A glider\n$$$$$$$.*$\n..*$***$\n4 0 1 0 2\n",
       }) {
    EXPECT_EQ(Unwrap(WriteRle(Unwrap(ReadPattern(file)))),
              "#CXRLE Pos=0,0 Gen=0\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n")
        << file;
  }
}

TEST(ReadPattern, PlacesThePatternAsGollyDoes) {
  EXPECT_EQ(BoundsOf("x = 5, y = 3, rule = B3/S23:T9,9\n$2o!"), "2 by 1 cells at (-2, 0)");
  EXPECT_EQ(BoundsOf("OOOO\n\nO\n", "B3/S23:T9,9"), "4 by 3 cells at (-2, -1)");
  EXPECT_EQ(BoundsOf("[M2]\n*$\n"), "1 by 1 cells at (-4, -3)");
  EXPECT_EQ(BoundsOf("o1000000000$1000000000bo!"), "1000000001 by 1000000001 cells at (0, 0)");
  const Board placed =
      Unwrap(ReadPattern("#CXRLE Pos=-7,36893488147419103232 Gen=18446744073709551616\nbo!"));
  EXPECT_TRUE(placed.Bounds() == (Box{-6, mpz_class(1) << 65, 1, 1}));
  EXPECT_EQ(placed.generation, mpz_class(1) << 64);
}

TEST(ReadPattern, AnotherRuleKeepsTheFilesGridUnlessItNamesOne) {
  constexpr std::string_view kFile = "x=1,y=1,rule=Unheard-of:P4,4\no!";
  EXPECT_EQ(FormatRule(Unwrap(ReadPattern(kFile, "B2/S")).rule), "B2/S:P4,4");
  EXPECT_EQ(FormatRule(Unwrap(ReadPattern(kFile, "B2/S:P0")).rule), "B2/S");
}

TEST(ReadPattern, NamesWhatIsWrongAndWhere) {
  for (const auto& [file, problem] : std::vector<std::pair<const char*, const char*>>{
           {" \n", "it is empty"},
           {"#C nothing", "stops early"},
           {"x = 3, y = 3\nbo$2b", "stops early"},
           {"x = 3, y = 3\nbo$2z!", "line 2, column 5: expected b, o"},
           {"A.B!", "column 3"},
           {"x = 2, y = 1, rule = /2/3\nBC!",
            "column 2: expected $, ! or one of the rule's 3 states"},
           {"bo0$3o!", "column 3: a run's count cannot be 0"},
           {"o0bo!", "column 2: a run's count cannot be 0"},
           {"1000000000000000000o!", "passes the limit"},
           {"1000000000o!", "save it as macrocell"},
           {"#C\nx = 1, y = 1, rule = B9/S\no!", "on line 2 of the pattern"},
           {"x = 5, y = 1, rule = B3/S23:T4,4\n5o!", "do not fit"},
           {".O.\n.?O\n", "line 2, column 2"},
           {"#Life 1.06\n0 0\n1 2 3\n", "line 3, column 5: expected the end of the line"},
           {"#MCell 4.20\n", "save it as RLE"},
           {"[M2]\n*$\n4 1 0 0 2\n", "line 3, column 9: square 2 refers forward to square 2"},
           {"[M2]\n*$\n5 1 0 0 0\n", "square 1 is of level 3, not 4"},
           {"[M2]\n.........*$\n", "larger than 8 by 8"},
           {"[M2]\n1 0 0 2 0\n", "from 0 to 1"},
           {"[M2]\n99999 0 0 0 0\n", "from 1 to 10000"},
       }) {
    EXPECT_THAT(ReadPattern(file), IsInvalid(problem)) << file;
  }
}

TEST(WritePattern, RefusesWhatTheFormatCannotHold) {
  std::string solid = "[M2]\n1 1 1 1 1\n";
  for (int level = 2; level <= 20; ++level) {
    solid +=
        absl::StrCat(level, " ", level - 1, " ", level - 1, " ", level - 1, " ", level - 1, "\n");
  }
  const Board board = Unwrap(ReadPattern(solid));
  EXPECT_EQ(board.Population(), mpz_class(1) << 40);
  EXPECT_THAT(WriteRle(board), IsInvalid("ask for macrocell"));
  EXPECT_THAT(WritePlaintext(board), IsInvalid("ask for macrocell"));
  EXPECT_EQ(Unwrap(ReadPattern(Unwrap(WriteMacrocell(board)))).Population(), board.Population());
  EXPECT_THAT(WritePlaintext(Unwrap(ReadPattern("A!", "/2/3"))), IsInvalid("two states"));
}

TEST(WritePattern, IsReadBackCellForCell) {
  EXPECT_TRUE(rc::check([](uint8_t kind, uint8_t side, uint8_t density, uint32_t seed) {
    std::mt19937 random(seed);
    const Rule rule = Unwrap(
        ParseRule(reference::RandomLifeRule(kind, random) + (seed % 3 == 0 ? ":T70,9" : "")));
    LifeCells cells = LifeCells::Random(rule, density / 255.0, random, side % 100 + 1);
    cells.generation = seed;
    Board board = cells.ToBoard();
    // Each takes the board in the form that the one before left it.
    for (const auto write : {WriteRle, WriteMacrocell, WriteRle, WritePlaintext, WriteMacrocell}) {
      if (write == WritePlaintext && rule.transition.states > 2) continue;
      board = Unwrap(ReadPattern(Unwrap(write(board))));
      board = Unwrap(
          Unarchive(Archive([&](ArchiveWriter& to) { return board.Save(to); }), Board::Load));
      RC_ASSERT(LifeCells::FromBoard(board) == cells);
      RC_ASSERT(board.rule == rule && board.Bounds() == cells.ToBoard().Bounds());
      RC_ASSERT(board.Population() == cells.ToBoard().Population());
    }
  }));
}

}  // namespace
}  // namespace quern::life
