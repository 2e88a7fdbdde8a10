#include "kernels/formula/grid/columns_read.h"

#include "base/testing.h"
#include "kernels/formula/language/parser.h"

namespace quern::formula {
namespace {

// The letters of the columns whose cells are read, then "|" and those whose headers are.
std::string LettersRead(std::string_view formula) {
  const Column column = Unwrap(Column::FromValues(std::vector<Value>(5)));
  const Table table{std::vector(4, column)};
  const ColumnsRead read = FindColumnsRead(table, std::vector{Unwrap(ParseAssignment(formula))});
  std::string letters;
  for (const int index : read.cells) letters += ColumnName(index);
  letters += '|';
  for (const int index : read.headers) letters += ColumnName(index);
  return letters;
}

TEST(FindColumnsRead, LeavesOutWhatCannotMatter) {
  EXPECT_EQ(LettersRead("Z2=B2"), "B|");
  EXPECT_EQ(LettersRead("Z2=A$1&SUM(C:D)"), "CD|ACD");
  EXPECT_EQ(LettersRead("Z2=B2-B1"), "B|B");
  EXPECT_EQ(LettersRead("Z2=ROWS(A:A)+ROW(B2)+Y2"), "|");
  EXPECT_EQ(LettersRead("Z2=VLOOKUP(1,A$2:D$6,3,FALSE)"), "AC|");
  EXPECT_EQ(LettersRead("Z2=SUM(OFFSET(A2,D2,1,2))"), "BD|B");
}

TEST(FindColumnsRead, HasAllThatAComputedReferenceCouldReach) {
  EXPECT_EQ(LettersRead("Z2=OFFSET(A2,0,B2)"), "ABCD|ABCD");
  EXPECT_EQ(LettersRead("Z2=SUM(OFFSET(C2,0,0,1,-2))"), "BC|BC");
  EXPECT_EQ(LettersRead("Z2=SUM(A2:INDEX(C$2:C$6,2+A2))"), "ABC|");
  EXPECT_EQ(LettersRead("Z2=SUMIF(A$2:A2,1,C$2)"), "AC|");
}

}  // namespace
}  // namespace quern::formula
