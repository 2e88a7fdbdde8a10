// Every back end, and the interpreter, against plain calculations on random tables.

#include <functional>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "kernels/formula/testing.h"
#include "tests/reference/formula.h"

namespace quern::formula {
namespace {

using Columns = reference::Grid;

// A is all numbers, B nearly so, C has blanks and logicals, and D has everything.
Columns RandomColumns(size_t rows, std::mt19937& random) {
  const std::vector<Value> oddities = {{},
                                       {logical(true)},
                                       {error(ERROR_NA)},
                                       {0},
                                       Value::Text("12"),
                                       Value::Text("Ab"),
                                       Value::Text("aB"),
                                       Value::Text("")};
  Columns columns(4, {Value::Text("header")});
  for (size_t row = 0; row < rows; ++row) {
    for (std::vector<Value>& column : columns)
      column.push_back({static_cast<int>(random() % 4001 - 2000) / 256.0});
    if (row % 400 == 399) columns[1].back() = oddities[random() % 3];
    if (random() % 4 == 0) columns[2].back() = oddities[random() % 2];
    if (random() % 2 == 0) columns[3].back() = oddities[random() % oddities.size()];
  }
  return columns;
}

class Comparison {
 public:
  explicit Comparison(Columns columns) : columns_(std::move(columns)) {
    for (const std::vector<Value>& cells : columns_) {
      table_.columns.push_back(Unwrap(Column::FromValues(std::span(cells).subspan(1))));
      table_.columns.back().header = cells.front();
    }
  }

  void AddFromReference(const std::vector<std::string>& expressions) {
    for (const std::string& expression : expressions) {
      Add(expression);
      reference::FillDown(expression, columns_);
    }
  }

  // `expected` takes the index of a row below the header.
  void AddPlain(const std::string& expression, const std::function<double(size_t)>& expected) {
    Add(expression);
    columns_.emplace_back(1);
    for (size_t row = 0; row < table_.rows(); ++row) columns_.back().push_back({expected(row)});
  }

  void AddFromInterpreter(const std::vector<std::string>& expressions) {
    for (const std::string& expression : expressions) {
      columns_.push_back(Interpret(table_, {Add(expression)}).front());
      columns_.back().insert(columns_.back().begin(), Value());
    }
  }

  void Run(double tolerance = 1e-12) const {
    Compare(Interpret(table_, formulas_), tolerance);
    OnEveryBackEnd([&](Device& device) {
      std::vector<std::vector<Value>> results;
      const std::vector<Column> columns = Unwrap(Evaluate(device, table_, formulas_)).columns;
      results.reserve(columns.size());
      for (const Column& column : columns) results.push_back(Unwrap(column.Values()));
      Compare(results, tolerance);
    });
  }

 private:
  const std::string& Add(const std::string& expression) {
    return formulas_.emplace_back(
        absl::StrCat(ColumnName(static_cast<int>(columns_.size())), "2=", expression));
  }

  void Compare(const std::vector<std::vector<Value>>& results, double tolerance) const {
    for (size_t i = 0; i < formulas_.size(); ++i) {
      ASSERT_EQ(results[i].size(), table_.rows());
      for (size_t row = 0; row < table_.rows(); ++row) {
        const Value &got = results[i][row],
                    &expected = columns_[table_.columns.size() + i][row + 1];
        if (got == expected ||
            std::abs(got.cell - expected.cell) <= tolerance * (1 + std::abs(expected.cell)))
          continue;
        ADD_FAILURE() << absl::StrFormat("%s in row %d: %.17g (%x), not %.17g (%x)", formulas_[i],
                                         row + 2, got.cell, bits_of(got.cell), expected.cell,
                                         bits_of(expected.cell));
        break;
      }
    }
  }

  Columns columns_;
  Table table_;
  std::vector<std::string> formulas_;
};

// Each row takes one of several expressions, so that there are fewer kernels to compile.
std::vector<std::string> Bundled(const std::vector<std::string>& expressions, size_t size) {
  std::vector<std::string> bundles;
  for (size_t i = 0; i < expressions.size(); ++i) {
    if (i % size == 0) bundles.emplace_back("0");
    bundles.back() = absl::StrFormat("IF(MOD(ROW(),%d)=%d,%s,%s)", size, i % size, expressions[i],
                                     bundles.back());
  }
  return bundles;
}

// expected/ has independent values for these. Here the back ends must agree on many more inputs.
TEST(FormulaProperty, EveryNumericFunctionMatchesTheInterpreter) {
  constexpr std::array<std::string_view, 3> kArguments = {"B2", "ROUND(A2)", "ROUND(ABS(C2))"};
  std::vector<std::string> calls;
  for (const Function& function : AllFunctions()) {
    if (!function.is_numeric || !function.is_public()) continue;
    std::vector<std::string_view> arguments;
    arguments.reserve(function.parameters.size());
    for (size_t i = 0; i < function.parameters.size(); ++i)
      arguments.push_back(kArguments[i % kArguments.size()]);
    calls.push_back(absl::StrCat(function.name(), "(", absl::StrJoin(arguments, ","), ")"));
  }
  std::mt19937 random(1);
  Comparison comparison(RandomColumns(4000, random));
  comparison.AddFromInterpreter(Bundled(calls, 12));
  comparison.Run();
}

TEST(FormulaProperty, RangesOfEveryShapeMatchTheReference) {
  std::mt19937 random(2);
  for (const size_t rows : {0, 1, 255, 2300}) {
    Comparison comparison(RandomColumns(rows, random));
    comparison.AddFromReference(
        {"SUM(B2:B100)", "AVERAGE(C$2:C2)", "MIN(B2:C$600)", "A2/MAX(A:A,C:C)",
         "COUNT(A1:D30)+COUNTA(D$1:D2)", "SUMSQ(A2:A4,PRODUCT(C2:C26)/1E9)", "XOR(C2:C90)",
         "MOD(SUM(L$1:L1)+A2,7)", "STDEV(A1:A200)", "SLOPE(A2:A61,C5:C64)", "KURT(C$2:C9)"});
    comparison.Run();
  }
}

TEST(FormulaProperty, WindowsOfEveryHeightMatchTheReference) {
  std::mt19937 random(3);
  Comparison comparison(RandomColumns(2300, random));
  for (const int height :
       {16, 17, 24, 25, 26, 33, 41, 73, 513, 1000, 1024, 1025, 1041, 1042, 1500}) {
    comparison.AddFromReference(
        {absl::StrCat("SUM(C2:C", height + 1, ")"), absl::StrCat("MAX(A1:A", height, ")")});
  }
  comparison.Run(0);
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

TEST(FormulaProperty, RandomExpressionsMatchTheReference) {
  std::mt19937 random(3);
  std::vector<std::string> expressions(24);
  for (std::string& expression : expressions)
    expression = RandomExpression(2 + random() % 3, random);
  Comparison comparison(RandomColumns(900, random));
  comparison.AddFromReference(expressions);
  comparison.Run();
}

TEST(FormulaProperty, IndexesGiveWhatScansDo) {
  constexpr size_t kRows = 3000;
  std::mt19937 random(4);
  std::vector<double> few, many, values, sorted;
  Columns columns(4, {Value::Text("header")});
  for (size_t row = 0; row < kRows; ++row) {
    columns[0].push_back({few.emplace_back(random() % 40)});
    columns[1].push_back({many.emplace_back(random() % 2500 / 8.0)});
    columns[2].push_back({values.emplace_back(std::uniform_real_distribution(-1e3, 1e3)(random))});
    columns[3].push_back({sorted.emplace_back(row / 30 * 3 + 5)});
  }
  const auto total = [&](size_t end, const std::function<double(size_t)>& term) {
    long double sum = 0;
    for (size_t i = 0; i < std::min(end, kRows); ++i) sum += term(i);
    return static_cast<double>(sum);
  };
  const auto value_at = [&](const auto& range, double key, auto index_of) {
    const auto found = std::ranges::find(range, key);
    return found == range.end() ? error(ERROR_NA) : values[index_of(found - range.begin())];
  };
  const std::vector<double> reversed(many.rbegin(), many.rend());

  Comparison comparison(columns);
  comparison.AddPlain("VLOOKUP(A2,B:C,2,FALSE)",
                      [&](size_t row) { return value_at(many, few[row], std::identity()); });
  comparison.AddPlain("XLOOKUP(B2,B$2:B$3001,C$2:C$3001,,0,-1)", [&](size_t row) {
    return value_at(reversed, many[row], [](size_t i) { return kRows - 1 - i; });
  });
  comparison.AddPlain("IFNA(MATCH(B2,D$2:D$3001),0)", [&](size_t row) {
    return total(kRows, [&](size_t i) { return sorted[i] <= many[row]; });
  });
  comparison.AddPlain("SUMIFS(C:C,A:A,A2)", [&](size_t row) {
    return total(kRows, [&](size_t i) { return values[i] * (few[i] == few[row]); });
  });
  comparison.AddPlain("SUMIFS(C:C,A:A,A2,B:B,B2)", [&](size_t row) {
    return total(
        kRows, [&](size_t i) { return values[i] * (few[i] == few[row] && many[i] == many[row]); });
  });
  comparison.AddPlain("COUNTIFS(A:A,A2,C:C,\">0\")", [&](size_t row) {
    return total(kRows, [&](size_t i) { return few[i] == few[row] && values[i] > 0; });
  });
  comparison.AddPlain("COUNTIF(B$2:B2,B2)", [&](size_t row) {
    return total(row + 1, [&](size_t i) { return many[i] == many[row]; });
  });
  comparison.AddPlain("SUMIF(B:B,\"<\"&B2,C:C)", [&](size_t row) {
    return total(kRows, [&](size_t i) { return values[i] * (many[i] < many[row]); });
  });
  comparison.AddPlain("SUMIFS(C$2:C2,A$2:A2,A2)", [&](size_t row) {
    return total(row + 1, [&](size_t i) { return values[i] * (few[i] == few[row]); });
  });
  comparison.AddPlain("RANK(B2,B:B)", [&](size_t row) {
    return 1 + total(kRows, [&](size_t i) { return many[i] > many[row]; });
  });
  comparison.AddPlain("MEDIAN(C2:C100)", [&](size_t row) {
    std::vector<double> window(values.begin() + row, values.begin() + std::min(kRows, row + 99));
    std::ranges::sort(window);
    return (window[window.size() / 2] + window[(window.size() - 1) / 2]) / 2;
  });
  comparison.Run();
}

TEST(FormulaProperty, SearchesOfMixedCellsMatchTheInterpreter) {
  std::mt19937 random(5);
  Columns columns = RandomColumns(1500, random);
  for (const char* criterion : {"a*", ">0", "<>ab", "=", "?b", "TRUE"})
    columns[3][1 + random() % 1500] = Value::Text(criterion);
  Comparison comparison(columns);
  comparison.AddFromInterpreter(
      {"MATCH(D2,D:D,0)", "XMATCH(D2,C:C)", "VLOOKUP(C2,$C$9:$D$700,2,FALSE)", "COUNTIF(D:D,D2)",
       "SUMIFS(A:A,D:D,D3)", "SUMIFS(B:B,C:C,C2)", "AVERAGEIFS(C:C,D:D,D2)", "MAXIFS(A:A,D:D,D2)",
       "MATCH(D2,D2:D90)", "INDEX(C:D,ROUND(A2),ROUND(B2/3))", "SMALL(C:C,ROW())", "RANK(D2,C:C,1)",
       "NPV(A2/100,C2:C9)", "XLOOKUP(D2,XX:XX,A:A,D3)"});
  comparison.Run();
}

}  // namespace
}  // namespace quern::formula
