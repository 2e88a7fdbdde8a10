#include "base/testing.h"
#include "kernels/formula/workbook/open_formula.h"
#include "kernels/formula/workbook/sheet_draft.h"
#include "kernels/formula/workbook/xml.h"

namespace quern::formula {
namespace {

bool FillsDown(const char* in_row_9, const char* in_row_10) {
  return Spelling(in_row_9, 0, 9, false).FillsDownTo(in_row_10, 10);
}

TEST(Spelling, MovesOnlyRelativeRows) {
  EXPECT_TRUE(FillsDown("SUM($B$2:B9)+Q1!C8*9+LOG10(9:9)", "SUM($B$2:B10)+Q1!C9*9+LOG10(10:10)"));
  EXPECT_TRUE(FillsDown("\"A9\"&'A9'!A9&T1[A9]&1E9", "\"A9\"&'A9'!A10&T1[A9]&1E9"));
  EXPECT_FALSE(FillsDown("A9", "A9"));
  EXPECT_FALSE(FillsDown("SUM(9:9)", "SUM(9:9)"));
  EXPECT_FALSE(FillsDown("A$9", "A$10"));
  EXPECT_FALSE(FillsDown("A9+9", "A10+10"));
  EXPECT_FALSE(FillsDown("\"A9\"", "\"A10\""));
  EXPECT_FALSE(FillsDown("A9", "A100"));
}

std::string Translated(std::string_view formula) {
  std::string text;
  AppendInExcelSyntax(formula, text);
  return text;
}

TEST(OpenFormula, BecomesExcelSyntax) {
  EXPECT_EQ(Translated("SUM([.A1:.$B$2];[$Sales.C3:$Sales.C9];{1;2|3;4})"),
            "SUM(A1:$B$2,'Sales'!C3:C9,{1,2;3,4})");
  EXPECT_EQ(Translated("[$'It''s.[1]'.A:.A]&\"[.A1];\"\"|\""), "'It''s.[1]'!A:A&\"[.A1];\"\"|\"");
  EXPECT_EQ(Translated("FLOOR(1)+COM.MICROSOFT.FLOOR(1)+LEGACY.FDIST(1)+[$#REF!.A1]"),
            "FLOOR.MATH(1)+FLOOR(1)+FDIST(1)+#REF!");
}

TEST(Xml, TagsLoseOnlyTheNamedAttributes) {
  std::string tag;
  AppendTagWithout("<x:c r='A1' note=\" t='x' >\"\n t = \"str\" st=\"1\" />", {"t"}, tag);
  EXPECT_EQ(tag, "<x:c r='A1' note=\" t='x' >\" st=\"1\"");
  EXPECT_EQ(PrefixOf(tag), "x:");
}

}  // namespace
}  // namespace quern::formula
