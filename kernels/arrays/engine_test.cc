#include <cmath>
#include <limits>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "kernels/arrays/testing.h"
#include "kernels/testing.h"

namespace quern::arrays {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

void ExpectRefusal(const Inputs& inputs, const std::string& step, const std::string& problem) {
  OnEveryDevice(
      [&](Device& device) { EXPECT_THAT(RunOn(device, inputs, {step}), IsInvalid(problem)); });
}

TEST(Arrays, AreMadeAndSliced) {
  Expect({}, "x = fill(u64, 2, 2^64-1)", {ArrayOf<u64>({UINT64_MAX, UINT64_MAX})});
  Expect({}, "x = FILL( F32 , 1 , -0.0 )", {ArrayOf<float>({-0.0F})});
  Expect({}, "x = fill(i32, 0, 1)", {ArrayOf<i32>({})});
  Expect({}, "x = iota(i32, 2, 2^31-2)", {ArrayOf<i32>({INT32_MAX - 1, INT32_MAX})});
  Expect({}, "x = iota(u32, 3, 2, -1)", {ArrayOf<u32>({2, 1, 0})});
  Expect({}, "x = iota(f64, 3, 1, 0.25)", {ArrayOf<double>({1, 1.25, 1.5})});
  const Inputs in = {{"x", ArrayOf<i64>({0, 1, 2, 3, 4, 5})}};
  Expect(in, "y = slice(x, 4)", {ArrayOf<i64>({4, 5})});
  Expect(in, "y = slice(x, 1, 6, 2)", {ArrayOf<i64>({1, 3, 5})});
  Expect(in, "y = slice(x, 6, 6)", {ArrayOf<i64>({})});
  ExpectRefusal(in, "y = slice(x, 2, 7)", "[2, 7) is not within its 6 elements");
}

TEST(Arrays, RandomNumbersAreEvenAndTheSameEverywhere) {
  for (const std::string_view type : kTypeNames) {
    for (const char* range : {"", ", 3, 1000"}) {
      const std::string step = absl::StrCat("x = random(", type, ", 5000, 7", range, ")");
      Expect({}, step, Unwrap(RunOn(TestCpu(), {}, {step})));
    }
  }
  // SplitMix64 from the state 0.
  Expect({}, "x = random(u64, 1, 0)", {ArrayOf<u64>({0xE220A8397B1DCDAF})});
  for (const char* maker : {"x = random(i32, 6e5, 1, -2, 3)", "x = random(f64, 6e5, 2, -2, 4)"}) {
    const auto counts = Unwrap(RunOn(TestCpu(), {}, {maker, "n = histogram(x, 6, -2, 4)"}));
    EXPECT_THAT(ElementsOf<i64>(counts[0]),
                testing::Each(testing::AllOf(testing::Gt(98'500), testing::Lt(101'500))));
  }
}

TEST(Arrays, ConvertOrSayWhatDoesNotFit) {
  const Inputs in = {{"real", ArrayOf<double>({-0.9, 2147483647.9, 2147483648, kNan})},
                     {"whole", ArrayOf<i64>({INT32_MIN, -1, (i64{1} << 60) + (i64{1} << 36) + 1})}};
  ExpectRefusal(in, "y = convert(real, i32)", "element 2 is 2147483648, which does not fit in i32");
  ExpectRefusal(in, "y = convert(real, u64)", "element 3 is nan");
  ExpectRefusal(in, "y = convert(whole, i32)", "element 2 is");
  ExpectRefusal(in, "y = convert(whole, u64)", "element 0 is -2147483648");
  Expect(in, "y = convert(whole, f32)", {ArrayOf<float>({-0x1p31F, -1, 0x1.000002p60F})});
  Expect({{"x", ArrayOf<float>({-2.5, 0x1p62F})}}, "y = convert(x, i64)",
         {ArrayOf<i64>({-2, i64{1} << 62})});
}

TEST(Arrays, FormulasReadAnyTypeByName) {
  const Inputs in = {{"x1", ArrayOf<i32>({1, 2, 6})}, {"sum", ArrayOf<float>({0.5, 0, kNan})}};
  Expect(in, "y = transform(x1*2 + ROW())", {ArrayOf<double>({3, 6, 15})});
  Expect(in, "y = transform(x1 - AVERAGE(x1:x1))", {ArrayOf<double>({-2, -1, 3})});
  Expect(in, "y = transform(MAX(x1, 2) = 2)", {ArrayOf<double>({1, 1, 0})});
  Expect(in, "y = transform(IFERROR(SUM(x1, 1/sum), -1))", {ArrayOf<double>({3, -1, -1})});
  Expect(in, "n = count_if(sum >= 0)", {ArrayOf<i64>({2})});
  ExpectRefusal(in, "y = transform(IF(x1 = 2, \"two\", 0))", "gives text for element 1");
  ExpectRefusal({{"x", ArrayOf<u64>({1, (u64{1} << 53) + 1})}}, "y = transform(x)",
                "element 1 is 9007199254740993, which no double equals");
  ExpectRefusal({{"x", ArrayOf<double>({kNan, kInfinity})}}, "n = count_if(x > 0)",
                "element 1 is infinite");
}

TEST(Arrays, AFormulasCellsSurviveBeingMoved) {
  using formula::Value;
  const std::vector<Value> cells = {Value::Text("b"), {2}, {formula::blank()}, Value::Text("B")};
  const Inputs in = {{"x", Array::FromColumn(Unwrap(formula::Column::FromValues(cells)))}};
  OnEveryDevice([&](Device& device) {
    const Array kept = Unwrap(RunOn(device, in, {"y = copy_if(x, x = \"b\")"}))[0];
    EXPECT_THAT(Unwrap(Unwrap(AsColumn(kept, *TestCpu().AsCpu())).Values()),
                testing::ElementsAre(cells[0], cells[3]));
  });
}

TEST(Arrays, BadIndicesAndLengthsAreErrors) {
  const Inputs in = {{"x", ArrayOf<double>({3, 1, 2})},
                     {"i", ArrayOf<i32>({0, -1, 3})},
                     {"j", ArrayOf<u64>({2, u64{1} << 32})}};
  ExpectRefusal(in, "y = gather(x, i)", "element 1 is -1, which is no index into 3 elements");
  ExpectRefusal(in, "y = gather(x, j)", "element 1 is 4294967296");
  ExpectRefusal(in, "y = scatter(x, i, x)", "element 1 is -1");
  ExpectRefusal(in, "y = lower_bound(x, x)", "element 1 is 1, which is below the one before");
  for (const char* step :
       {"y = sort_by_key(x, j)", "y = reduce_by_key(x, j)", "y = copy_if(x, j > 0)"}) {
    ExpectRefusal(in, step, "one has 3 elements and another 2");
  }
}

TEST(Arrays, BadStepsSayWhereAndWhy) {
  const Inputs in = {{"x", ArrayOf<double>({})}, {"i", ArrayOf<i32>({})}};
  for (const auto& [step, problem] : std::map<std::string, std::string>{
           {"sort(x)", "column 5: expected \"=\""},
           {"y = shuffle(x)", "column 5: \"shuffle\" is not one of fill, iota"},
           {"y = sort(z)", "column 10: \"z\" is no input"},
           {"y = sort(x, down)", "not one of ascending, descending"},
           {"y = sort(x) + 1", "expected the end of the step"},
           {"a, b = sort(x)", "too many names"},
           {"y = gather(x)", "the form is gather(x, indices)"},
           {"y = gather(x, x)", "x holds f64, not integers"},
           {"y = inner_product(x, i)", "i holds i32, not f64"},
           {"y = fill(i32, 2^31+1, 0)", "from 0 to 2^31"},
           {"y = fill(u32, 1, -1)", "\"-1\" is not a value of u32"},
           {"y = random(i32, 1, 1, 5)", "expected \",\""},
           {"y = random(i32, 1, 1, 5, -5)", "low must not be above high"},
           {"y = histogram(x, 0, 0, 1)", "at least one bin"},
           {"y = transform(x + B2)", "column 19: \"B2\" is not an array"},
           {"y = transform(1)", "must read an array"}}) {
    EXPECT_THAT(ScriptOf(in, {step}), IsInvalid(problem));
  }
}

// Long enough for three levels of tiles on any device.
TEST(Arrays, FloatingPointSumsAreAccurateAndRepeat) {
  const Array x = Unwrap(RunOn(TestCpu(), {}, {"x = random(f64, 4.5e6, 3)"}))[0];
  const std::vector<double> terms = ElementsOf<double>(x);
  std::vector<long double> exact(terms.size());
  std::inclusive_scan(terms.begin(), terms.end(), exact.begin(), std::plus(), 0.0L);
  OnEveryDevice([&](Device& device) {
    for (const std::string step : {"y = reduce(x)", "y = inclusive_scan(x)"}) {
      const std::vector<Array> first = Unwrap(RunOn(device, {{"x", x}}, {step}));
      const std::vector<double> sums = ElementsOf<double>(first[0]);
      for (size_t i = 1; i <= sums.size(); ++i) {
        ASSERT_NEAR(sums.end()[-i] / exact.end()[-i], 1, 1e-13) << step << " " << i;
      }
      for (int run = 0; run < 3; ++run) ExpectOn(device, {{"x", x}}, step, first);
    }
  });
  Expect({{"x", ArrayOf<double>({kInfinity, -kInfinity})}}, "y = reduce(x)",
         {ArrayOf<double>({kNan})});
  Expect({{"x", ArrayOf<double>({-0.0, -kNan})}}, "y = inclusive_scan(x)",
         {ArrayOf<double>({0, kNan})});
}

TEST(Arrays, StepsShareNamesAndSurviveRestarts) {
  const std::vector<std::string> steps = {
      "k = random(i32, 1e5, 1, 0, 2)", "v = fill(i64, 1e5, 1)",      "v = copy_if(v, k >= 0)",
      "k, v = sort_by_key(k, v)",      "k, n = reduce_by_key(k, v)", "total = reduce(n)"};
  OnEveryDevice([&](Device& device) {
    Engine engine(device, *TestCpu().AsCpu());
    int restarts = 0;
    const auto results =
        RunWithRestarts([&] { return engine.Run(Unwrap(ScriptOf({}, steps))); }, 1, restarts);
    EXPECT_TRUE(AreSame(results[0], ArrayOf<i64>({100'000})));
    EXPECT_GT(restarts, 1);
  });
}

}  // namespace
}  // namespace quern::arrays
