#include "kernels/formula/engine.h"

#include "absl/strings/str_cat.h"
#include "backends/gpu.h"
#include "kernels/formula/table/csv.h"
#include "kernels/formula/testing.h"
#include "kernels/testing.h"

namespace quern::formula {
namespace {

using enum Placement::Way;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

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

TEST(Formula, NamesColumnsByTheirHeaders) {
  ExpectResults("Price,unit count\n2,5\n6,\n", {{"C2=[@price]*[@[Unit Count]]", "10|0"},
                                                {"D2=[@PRICE]/SUM([price])", "0.25|0.75"}});
}

TEST(Formula, EdgesOfFinanceAndLookupsAreExcels) {
  ExpectResults("a,b\n1,\n1,\n3,\n",
                {{"C2=ROUND(CUMPRINC(0.01,36,8000,A2+0.2,8.53,1),2)", "-1339.66|-1339.66|-966.37"},
                 {"D2=RATE(10,-1200,2000*A2^0,0,1)", "#NUM!|#NUM!|#NUM!"},
                 {"E2=VLOOKUP(B2,A:A,1/B2)", "#DIV/0!|#DIV/0!|#DIV/0!"},
                 {"F2=XMATCH(A2,A$2:A$4,0,2)&XMATCH(\"x\",A$2:A$4,-1,2)", "\"13\"|\"13\"|\"33\""}});
}

// The values are Excel's, from the test workbooks of IronCalc and xlcalculator.
TEST(Formula, InterestAndDepreciationAreExcels) {
  ExpectResults(
      "basis,issued,first,settles,issue,start\n1,42736,43070,42826,TRUE,0.5\n"
      "2,42736,43070,42826,FALSE,3.5\n3,42736,43070,42826,TRUE,13\n",
      {{"G2=ROUND(ACCRINT(B2,C2,D2,0.33,3000,4,A2,E2),6)", "241.123626|-258.5|240.041096"},
       {"H2=ROUND(ACCRINT(43831,44013,44197,0.025,5000,2,A2^0),6)",
        "125.686813|125.686813|125.686813"},
       {"I2=ROUND(ODDLPRICE(43891,47543,43845,CHOOSE(A2,0.075,0.075,0.08),"
        "CHOOSE(A2,0.06,0.0589,0.0711),120,2,A2),6)",
        "121.519378|122.367058|116.47102"},
       {"J2=ROUND(VDB(1,0,14,F2,F2+1,1.25),9)", "0.085299745|0.06872629|0.068667899"}});
}

TEST(Formula, CashFlowsAndLookupsTakeBlanksAsExcelDoes) {
  ExpectResults("flow,day,key\n-100,44927,\n,45100,0\n110,45292,5\n",
                {{"D2=ROUND(XIRR(A$2:A4,B$2:B4),9)", "0.1|0.1|0.1"},
                 {"E2=ROUND(MIRR(A2:A4,-1,0.2),9)", "0.1|#DIV/0!|#DIV/0!"},
                 {"F2=MATCH(C2,C$3:C$4)&MATCH(C2,C$3:C$4,0)", "\"11\"|\"11\"|\"22\""},
                 {"G2=VLOOKUP(C2,C$3:C$4,1)+1", "1|1|6"},
                 {"H2=MIRR({-5,-3},0.1,B2)", "-1|-1|-1"}});
}

// The rate is exactly 0, and a double root, at which Excel's iteration stops 1.1e-7 away.
TEST(Formula, TheInternalRateIsCloseEvenToADoubleRoot) {
  ExpectResults("flow\n1\n-2\n1\n", {{"B2=ABS(IRR(A$2:A$4))<2E-8", "TRUE|TRUE|TRUE"}});
}

TEST(Formula, DeclinesTheCheckpointOfAnotherGrid) {
  Engine engine(TestCpu(), *TestCpu().AsCpu());
  const auto start = [&](std::string_view csv, const std::vector<std::string>& formulas) {
    return Unwrap(engine.Evaluate(Unwrap(ReadCsv(csv, {})), Parse(formulas)));
  };
  const auto earlier = start("a\nx\n", {"B2=A2&1", "C2=B2&2"});
  Unwrap(earlier->Prepare());
  while (!earlier->done()) Unwrap(earlier->RunSlice());
  const std::string saved = Archive([&](ArchiveWriter& to) { return earlier->Save(to); });
  for (const auto& task : {start("a\ny\n", {"B2=A2&1", "C2=B2&2"}), start("a\nx\n", {"B2=A2&1"}),
                           start("a\nx\n", {"B2=A2&1", "C2=B2&2", "D2=C2&3"})}) {
    EXPECT_FALSE(Unarchive(saved, [&](ArchiveReader& from) { return task->Restore(from); }).ok());
    EXPECT_EQ(task->progress(), 0);
  }
}

TEST(Formula, RecurrencesMayRunUpwards) {
  ExpectResults("a\n1\n2\n4\n", {{"B2=B3+A2", "7|6|4"}, {"C2=IF(ROW()=3,A2,C$3*A2)", "2|2|8"}});
}

TEST(Formula, NamesTrueCycles) {
  const Table table = Unwrap(ReadCsv("a\n1\n2\n", {}));
  EXPECT_THAT(Evaluate(TestCpu(), table, {"B2=A2", "C2=D2", "D2=C2+B2"}),
              IsInvalid("circular reference through D2, C2"));
  EXPECT_THAT(Evaluate(TestCpu(), table, {"B2=SUM(B:B)"}), IsInvalid("through B2"));
  EXPECT_THAT(Evaluate(TestCpu(), table, {"B2=C3", "C2=B1"}), IsInvalid("C3"));
}

TEST(Formula, RandomNumbersDependOnlyOnTheSeedAndTheCell) {
  const Table table{{Unwrap(Column::FromValues(std::vector<Value>(2000, Value{1})))}};
  const auto draw = [&](Device& device, uint64_t seed) {
    const Formula formula = Unwrap(ParseAssignment("B2=RAND()-RAND()", {.seed = seed}));
    return Unwrap(Unwrap(RunAlone(Engine(device, *TestCpu().AsCpu()).Evaluate(table, {formula})))
                      .columns[0]
                      .Values());
  };
  const std::vector<Value> expected = draw(TestCpu(), 7);
  OnEveryBackEnd([&](Device& device) { EXPECT_EQ(draw(device, 7), expected); });
  EXPECT_NE(draw(TestCpu(), 8), expected);
  double squares = 0;
  for (const Value& value : expected) squares += value.cell * value.cell;
  EXPECT_NEAR(squares / 2000, 1.0 / 6, 0.02);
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
    EXPECT_THAT(
        results.placements,
        ElementsAre(FieldsAre(kGpu, ""), FieldsAre(kInterpreter, HasSubstr("depend on each other")),
                    FieldsAre(kInterpreter, HasSubstr("text")),
                    FieldsAre(kVectors, HasSubstr("too large"))));
    EXPECT_THAT(Unwrap(results.columns[2].Values()),
                ElementsAre(Value::Text("17"), Value::Text("217")));
  }
}

TEST(Formula, TheHostServesUntilTheKernelIsReady) {
  const Table table = Unwrap(ReadCsv("a\n1\n2\n", {}));
  for (Gpu* gpu : TestGpus()) {
    Engine engine(*gpu, *TestCpu().AsCpu());
    for (Placement::Way way = kVectors; way != kGpu;) {
      const Results results = Unwrap(RunAlone(engine.Evaluate(
          table, Parse({"B2=ABS(A2-5)*ABS(A2)"}), {}, /*waits_for_kernels=*/false)));
      way = results.placements[0].way;
      ASSERT_EQ(results.placements[0].reason, way == kGpu ? "" : "its kernel is still compiling");
      ASSERT_THAT(Unwrap(results.columns[0].Values()), ElementsAre(Value{4}, Value{6}));
    }
  }
}

TEST(Formula, OnlyWhatDependsOnAChangeRunsAgain) {
  const std::vector<std::string> formulas = {"C2=A2&\"x\"", "D2=B2*2", "E2=C2&D2", "F2=LEN(C2)"};
  Evaluation previous{Unwrap(ReadCsv("a,b\np,1\nq,2\n", {})), Parse(formulas)};
  previous.columns = Unwrap(Evaluate(TestCpu(), previous.table, formulas)).columns;
  const Table changed = Unwrap(ReadCsv("a,b\np,1\nq,3\n", {}));
  const Results results = Unwrap(
      RunAlone(Engine(TestCpu(), *TestCpu().AsCpu()).Evaluate(changed, Parse(formulas), previous)));
  std::vector<bool> is_reused;
  is_reused.reserve(formulas.size());
  for (const Placement& placement : results.placements)
    is_reused.push_back(placement.way == kReused);
  EXPECT_THAT(is_reused, ElementsAre(true, false, false, true));
  EXPECT_EQ(Unwrap(WriteCsv(results.columns)),
            Unwrap(WriteCsv(Unwrap(Evaluate(TestCpu(), changed, formulas)).columns)));
}

TEST(Formula, RefusesColumnsThatAreTaken) {
  const Table table = Unwrap(ReadCsv("a,b\n1,2\n", {}));
  EXPECT_THAT(Evaluate(TestCpu(), table, {"B2=A2"}), IsInvalid("the first free column is C"));
  EXPECT_THAT(Evaluate(TestCpu(), table, {"C2=1", "C3=2"}),
              IsInvalid("C3 is in a column that another"));
  EXPECT_THAT(Evaluate(TestCpu(), table, {"C1=A1"}), IsInvalid("start in row 2"));
}

TEST(Formula, RestartsAndStoringChangeNothing) {
  std::string csv = "a,b\n";
  for (int i = 0; i < 20'000; ++i) absl::StrAppend(&csv, i % 7, i % 3 == 0 ? ",\n" : ",x\n");
  const Table table = Unwrap(ReadCsv(csv, {}));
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
