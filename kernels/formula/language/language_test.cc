#include <rapidcheck.h>

#include "base/testing.h"
#include "kernels/formula/language/parser.h"
#include "kernels/formula/language/schedule.h"

namespace quern::formula {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(ParseFormula, ReadsReferencesRelativeToItsCell) {
  const Formula formula = Unwrap(ParseFormula(" aa5 = b4 + $C$2 + sum( D$2:e5 ; G:F )"));
  EXPECT_EQ(formula.name(), "AA5");
  EXPECT_THAT(
      formula.References(),
      ElementsAre(Area{1, 1, {-1, false}, {-1, false}}, Area{2, 2, {2, true}, {2, true}},
                  Area{3, 4, {2, true}, {0, false}}, Area{5, 6, {1, true}, {kMaxRows, true}}));
}

TEST(ParseFormula, SharesRepeatedSubexpressions) {
  EXPECT_EQ(Unwrap(ParseFormula("Z2=LN(A2*B2)*LN(A2*B2)")).nodes.size(), 5);
}

TEST(ParseFormula, NamesWhatIsWrongAndWhere) {
  EXPECT_THAT(ParseFormula("=A2"), IsInvalid("column 1: expected a cell"));
  EXPECT_THAT(ParseFormula("Z2=A2+*3"),
              IsInvalid("column 7: expected a value, found \"*\" (in \"Z2="));
  EXPECT_THAT(ParseFormula("Z2=(A2+1"), IsInvalid("column 9: expected \")\", found the end"));
  EXPECT_THAT(ParseFormula("Z2=A2 B2"), IsInvalid("column 7: expected an operator"));
  EXPECT_THAT(ParseFormula("Z2=1+FOO(2)"),
              IsInvalid("column 6: \"FOO\" is not a supported function"));
  EXPECT_THAT(ParseFormula("Z2=A0"), IsInvalid("\"A0\" is not a cell"));
  EXPECT_THAT(ParseFormula("Z2=IF(1)"), IsInvalid("IF takes 2 or 3 arguments, not 1"));
  EXPECT_THAT(ParseFormula("Z2=SUM(A2:A9*2)"), IsInvalid("column 8: a range can only be"));
  EXPECT_THAT(ParseFormula("Z2=\"abc"), IsInvalid("column 4: this quotation mark"));
  EXPECT_THAT(ParseFormula("Z2=" + std::string(5000, '(')), IsInvalid("nest 256 deep"));
  EXPECT_THAT(ParseFormula("Z2=" + std::string(20'000, '1')), IsInvalid("16384 bytes"));
}

TEST(ColumnName, IsReadBack) {
  EXPECT_TRUE(rc::check([] {
    const int column = *rc::gen::resize(100, rc::gen::inRange(0, kMaxColumns));
    RC_ASSERT(Unwrap(ParseFormula(ColumnName(column) + "2=1")).column == column);
  }));
}

absl::StatusOr<std::vector<Stage>> ScheduleOf(std::initializer_list<const char*> texts) {
  std::vector<Formula> formulas;
  for (const char* text : texts) formulas.push_back(Unwrap(ParseFormula(text)));
  return Schedule(formulas);
}

TEST(Schedule, PutsColumnsAfterThoseTheyRead) {
  EXPECT_THAT(Unwrap(ScheduleOf({"F2=SUM(C:E)", "E2=D2-C2", "D2=E1*2", "C2=A3"})),
              ElementsAre(FieldsAre(ElementsAre(3), false), FieldsAre(ElementsAre(2, 1), true),
                          FieldsAre(ElementsAre(0), false)));
}

TEST(Schedule, NamesTrueCycles) {
  EXPECT_THAT(ScheduleOf({"B2=A2", "C2=D2", "D2=C2+B2"}),
              IsInvalid("circular reference through C2, D2"));
  EXPECT_THAT(ScheduleOf({"B2=SUM(B:B)"}), IsInvalid("through B2"));
  EXPECT_THAT(ScheduleOf({"B2=B$2"}), IsInvalid("through B2"));
  EXPECT_THAT(ScheduleOf({"B2=C3", "C2=B1"}), IsInvalid("through B2"));
}

}  // namespace
}  // namespace quern::formula
