#include "kernels/formula/engine.h"

#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/gpu.h"
#include "backends/testing.h"
#include "kernels/formula/language/parser.h"
#include "kernels/formula/table/csv.h"
#include "kernels/testing.h"
#include "tests/reference/formula.h"

namespace quern::formula {
namespace {

using reference::Grid;

std::vector<Formula> Parse(const std::vector<std::string>& texts) {
  std::vector<Formula> formulas;
  formulas.reserve(texts.size());
  for (const std::string& text : texts) formulas.push_back(Unwrap(ParseFormula(text)));
  return formulas;
}

absl::StatusOr<Results> Evaluate(Device& device, const Table& table,
                                 const std::vector<std::string>& texts) {
  return RunAlone(Engine(device, *TestCpu().AsCpu()).Evaluate(table, Parse(texts)));
}

// Each result's rows joined by "|", so that an expectation fits on a line.
void ExpectResults(std::string_view csv,
                   const std::vector<std::pair<std::string, std::string>>& cases) {
  const Table table = Unwrap(ReadCsv(csv, {.quoted_is_text = true}));
  std::vector<std::string> formulas;
  formulas.reserve(cases.size());
  for (const auto& [formula, expected] : cases) formulas.push_back(formula);
  OnEveryBackEnd([&](Device& device) {
    const Results results = Unwrap(Evaluate(device, table, formulas));
    for (size_t i = 0; i < cases.size(); ++i) {
      std::string rows = Unwrap(WriteCsv({&results.columns[i], 1}));
      std::ranges::replace(rows, '\n', '|');
      EXPECT_EQ(rows.substr(rows.find('|') + 1), cases[i].second + "|") << cases[i].first;
    }
  });
}

TEST(Formula, FollowsSpreadsheetRules) {
  ExpectResults("a,b\n2,\"7\"\n0,\"x\"\n-3,\n,TRUE\n4,#N/A\n",
                {
                    {"C2=-A2^2+2^3^2*50%", "36|32|41|32|48"},
                    {"D2=B2/A2", "3.5|#VALUE!|0|#DIV/0!|#N/A"},
                    {"E2=IF(A2=0,\"nil\",MOD(7,A2))", "1|\"nil\"|-2|\"nil\"|3"},
                    {"F2=B2>1E9", "TRUE|TRUE|FALSE|TRUE|#N/A"},
                    {"G2=A2/3&B2", "\"0.6666666666666677\"|\"0x\"|\"-1\"|\"0TRUE\"|#N/A"},
                    {"H2=SUM(A1:B2,\"1\")", "3|3|-2|-2|#N/A"},
                    {"I2=1/EXP(A2*1000)+SQRT(A2)", "#NUM!|1|#DIV/0!|1|#NUM!"},
                    {"J3=AVERAGE(A$3:A3)*ROW()", "|0|-6|-7.5|2"},
                    {"K2=OR(B2,A2>2)", "FALSE|FALSE|FALSE|TRUE|#N/A"},
                });
}

TEST(Formula, WorksInDecimalsAsUsersSeeThem) {
  ExpectResults("a\n2.675\n-1.005\n7.1\n",
                {
                    {"B2=ROUND(A2,2)", "2.68|-1.01|7.1"},
                    {"C2=FLOOR(A2,0.1)", "2.6|-1.1|7.1"},
                    {"D2=A2+0.1+0.2=A2+0.3", "TRUE|TRUE|TRUE"},
                    {"E2=A2*0+0.1+0.2-0.3", "0|0|0"},
                    {"F2=(A2*0+0.1+0.2-0.3)",
                     "5.551115123125783e-17|5.551115123125783e-17|5.551115123125783e-17"},
                    {"G2=1E15+INT(A2)-10^15", "2|-2|7"},
                    {"H2=SUM(1E16,A2,-1E16)", "2.675|-1.005|7.1"},
                });
}

TEST(Formula, ComparesTextWithAccentsButNotCase) {
  ExpectResults("a\n\"ÉCLAIR\"\n\"eclair\"\n\"fig\"\n\"\"\n",
                {
                    {"B2=A2=\"éclair\"", "TRUE|FALSE|FALSE|FALSE"},
                    {"C2=A2<\"f\"", "TRUE|TRUE|FALSE|TRUE"},
                    {"D2=A2&\"s\"", "\"ÉCLAIRs\"|\"eclairs\"|\"figs\"|\"s\""},
                    {"E2=D2>\"Fig\"", "FALSE|FALSE|TRUE|TRUE"},
                });
}

TEST(Formula, ColumnsMayFeedEachOtherRowByRow) {
  ExpectResults("payment\n100\n200\n300\n", {
                                                {"D2=C2-A2", "1400|1900|2550"},
                                                {"C2=IF(ROW()=2,1000,D1)*1.5", "1500|2100|2850"},
                                                {"E2=MAX(D:D)-D2", "1150|650|0"},
                                            });
}

TEST(Formula, TheNormalDistributionMatchesErfcFarIntoTheTail) {
  std::vector<Value> points;
  for (int i = -3750; i < 900; ++i) points.push_back({i / 100.0});
  const Table table{{Unwrap(Column::FromValues(points))}};
  OnEveryBackEnd([&](Device& device) {
    const std::vector<Value> results =
        Unwrap(Unwrap(Evaluate(device, table, {"B2=NORMSDIST(A2)"})).columns[0].Values());
    for (size_t i = 0; i < points.size(); ++i) {
      const double x = points[i].cell;
      const auto expected = static_cast<double>(std::erfc(-x / std::sqrt(2.0L)) / 2);
      // Squaring x rounds, and the exponential magnifies that.
      ASSERT_NEAR(results[i].cell, expected, expected * (3e-15 + x * x * 1.2e-16)) << x;
    }
  });
}

// A is all numbers, B nearly so, C has blanks and logicals, and D has everything.
Grid RandomGrid(size_t rows, std::mt19937& random) {
  const std::vector<Value> oddities = {{},
                                       {logical(true)},
                                       {error(ERROR_NA)},
                                       {0},
                                       Value::Text("12"),
                                       Value::Text("Ab"),
                                       Value::Text("aB"),
                                       Value::Text("")};
  Grid grid(4, {Value::Text("header")});
  for (size_t row = 0; row < rows; ++row) {
    for (std::vector<Value>& column : grid) {
      column.push_back({static_cast<int>(random() % 4001 - 2000) / 256.0});
    }
    if (row % 400 == 399) grid[1].back() = oddities[random() % 3];
    if (random() % 4 == 0) grid[2].back() = oddities[random() % 2];
    if (random() % 2 == 0) grid[3].back() = oddities[random() % oddities.size()];
  }
  return grid;
}

void ExpectTheReferenceCells(Grid grid, const std::vector<std::string>& expressions) {
  Table table;
  for (const std::vector<Value>& cells : grid) {
    table.columns.push_back(Unwrap(Column::FromValues(std::span(cells).subspan(1))));
    table.columns.back().header = cells.front();
  }
  std::vector<std::string> formulas;
  for (const std::string& expression : expressions) {
    formulas.push_back(absl::StrCat(ColumnName(static_cast<int>(grid.size())), "2=", expression));
    reference::FillDown(Unwrap(ParseFormula(formulas.back())), grid);
  }
  OnEveryBackEnd([&](Device& device) {
    const Results results = Unwrap(Evaluate(device, table, formulas));
    for (size_t i = 0; i < formulas.size(); ++i) {
      const std::vector<Value> cells = Unwrap(results.columns[i].Values());
      ASSERT_EQ(cells.size() + 1, grid.front().size());
      for (size_t row = 0; row < cells.size(); ++row) {
        const Value& expected = grid[table.columns.size() + i][row + 1];
        const bool is_close =
            std::abs(cells[row].cell - expected.cell) <= 1e-12 * (1 + std::abs(expected.cell));
        ASSERT_TRUE(cells[row] == expected || is_close) << absl::StrFormat(
            "%s in row %d: %.17g (%x), not %.17g (%x)", formulas[i], row + 2, cells[row].cell,
            bits_of(cells[row].cell), expected.cell, bits_of(expected.cell));
      }
    }
  });
}

TEST(Formula, EveryFunctionMatchesTheReference) {
  std::vector<std::string> calls;
  for (const Function& function : AllFunctions()) {
    if (function.form != Function::Form::kNumeric || !absl::ascii_isupper(function.name.front())) {
      continue;
    }
    const std::array<std::string_view, 2> arguments = {"B2", "ROUND(A2)"};
    calls.push_back(absl::StrCat(
        function.name, "(", absl::StrJoin(std::span(arguments).first(function.arity), ","), ")"));
  }
  // Each row takes one of several functions, so that there are fewer kernels to compile.
  std::vector<std::string> expressions;
  for (size_t first = 0; first < calls.size(); first += 8) {
    std::string& choice = expressions.emplace_back("0");
    for (size_t i = first; i < std::min(calls.size(), first + 8); ++i) {
      choice = absl::StrFormat("IF(MOD(ROW(),8)=%d,%s,%s)", i % 8, calls[i], choice);
    }
  }
  std::mt19937 random(1);
  ExpectTheReferenceCells(RandomGrid(4000, random), expressions);
}

TEST(Formula, RangesOfEveryShapeMatchTheReference) {
  std::mt19937 random(2);
  for (const size_t rows : {0, 1, 255, 1100}) {
    ExpectTheReferenceCells(RandomGrid(rows, random),
                            {"SUM(B2:B100)", "AVERAGE(C$2:C2)", "MIN(B2:C$600)", "A2/MAX(A:A,C:C)",
                             "COUNT(A1:D30)+COUNTA(D$1:D2)", "SUMSQ(A2:A4,PRODUCT(C2:C26)/1E9)",
                             "XOR(C2:C90)", "MOD(SUM(L$1:L1)+A2,7)"});
  }
}

// Only exactly rounded operations, so that no comparison can differ by a device's last bit.
std::string RandomExpression(int depth, std::mt19937& random) {
  const auto pick = [&](std::initializer_list<const char*> options) {
    return options.begin()[random() % options.size()];
  };
  if (depth == 0)
    return pick({"A2", "A2", "A3", "B2", "B2", "B1", "C2", "D2", "$D$5", "XX2", "0", "3", "1E308",
                 "\"ab\"", "TRUE"});
  const std::string a = RandomExpression(depth - 1, random);
  const std::string b = RandomExpression(random() % depth, random);
  switch (random() % 6) {
    case 0:
      return absl::StrCat(pick({"ABS", "SQRT", "-", "NOT", "ISERROR", "SIGN", "INT"}), "(", a, ")");
    case 1:
      return absl::StrCat(pick({"IFERROR", "IF", "MIN", "AND"}), "(", a, ",", b, ")");
    case 2:
      return absl::StrCat("IF(", b, pick({"=", "<>", "<", "<=", ">", ">="}), a, ",", a, ",", b,
                          ")");
    default:
      return absl::StrCat("(", b, ")", pick({"+", "-", "*", "/"}), "(", a, ")");
  }
}

TEST(Formula, RandomExpressionsMatchTheReference) {
  std::mt19937 random(3);
  std::vector<std::string> expressions(24);
  for (std::string& expression : expressions) {
    expression = RandomExpression(2 + random() % 3, random);
  }
  ExpectTheReferenceCells(RandomGrid(900, random), expressions);
}

TEST(Formula, ChangingALiteralCompilesNothingAndTheHostSaysWhyItRan) {
  const Table table = Unwrap(ReadCsv("a\n1\n2\n", {}));
  std::string many_literals = "E2=A2";
  for (int i = 0; i < 150; ++i) absl::StrAppend(&many_literals, "+", i);
  for (Gpu* gpu : TestGpus()) {
    Unwrap(Evaluate(*gpu, table, {"B2=A2*3+A4"}));
    const uint64_t compilations = gpu->programs().counters().compilations;
    const Results results =
        Unwrap(Evaluate(*gpu, table, {"B2=A2*5+A3", "C2=C1+B2", "D2=A2&C2", many_literals}));
    EXPECT_EQ(gpu->programs().counters().compilations, compilations);
    EXPECT_THAT(results.host_reasons,
                testing::ElementsAre("", "each row depends on the rows above it", "it builds text",
                                     "it is too large for one kernel"));
    EXPECT_THAT(Unwrap(results.columns[2].Values()),
                testing::ElementsAre(Value::Text("17"), Value::Text("217")));
  }
}

TEST(Formula, RefusesColumnsThatAreTaken) {
  const Table table = Unwrap(ReadCsv("a,b\n1,2\n", {}));
  EXPECT_THAT(Evaluate(TestCpu(), table, {"B2=A2"}), IsInvalid("the first free column is C"));
  EXPECT_THAT(Evaluate(TestCpu(), table, {"C2=1", "C3=2"}),
              IsInvalid("C3 is in a column that another"));
  EXPECT_THAT(Evaluate(TestCpu(), table, {"C1=A1"}), IsInvalid("start in row 2"));
}

TEST(Formula, RestartsAndStoringChangeNothing) {
  const Table table = Unwrap(ReadCsv("a,b\n1,x\n2,y\n3,\n", {}));
  const std::vector<std::string> formulas = {"C2=B2&A2", "D2=A2+SUM(D1)", "E2=IF(D2>1,C2,\"low\")",
                                             "F2=E2&\"!\"", "G2=F2>C2"};
  OnEveryBackEnd([&](Device& device) {
    Engine engine(device, *TestCpu().AsCpu());
    int restarts = 0;
    Results results =
        RunWithRestarts([&] { return engine.Evaluate(table, Parse(formulas)); }, 1, restarts);
    for (Column& column : results.columns) {
      const Value header = column.header;
      column = Unwrap(
          Unarchive(Archive([&](ArchiveWriter& to) { return column.Save(to); }), Column::Load));
      column.header = header;
    }
    EXPECT_EQ(Unwrap(WriteCsv(results.columns)),
              Unwrap(WriteCsv(Unwrap(Evaluate(device, table, formulas)).columns)));
    EXPECT_GT(restarts, 0);
  });
}

}  // namespace
}  // namespace quern::formula
