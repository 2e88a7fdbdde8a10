// Integer folds against arithmetic of any size: each gives its true result or is refused.

#include <limits>
#include <random>

#include "base/big_integer.h"
#include "kernels/arrays/testing.h"

namespace quern::arrays {
namespace {

using Exact = std::vector<mpz_class>;

void ExpectRefusal(const Inputs& inputs, const std::string& step, const std::string& problem) {
  OnEveryDevice([&](Device& device) {
    EXPECT_THAT(RunOn(device, inputs, {step}), IsInvalid(problem)) << step;
  });
}

TEST(Overflow, IsRefusedWithItsPlaceUnlessItMayWrap) {
  const Inputs in = {{"x", ArrayOf<i32>({1, INT32_MAX, 5})}, {"k", ArrayOf<i32>({7, 7, 8})}};
  ExpectRefusal(in, "y = reduce(x)", "the sum, 2147483653, does not fit in i32");
  ExpectRefusal(in, "y = reduce(x, product)", "the product does not fit");
  ExpectRefusal(in, "y = inner_product(x, k)", "the sum, 15032385576,");
  ExpectRefusal(in, "y = inclusive_scan(x)", "the sum at element 1");
  ExpectRefusal(in, "y = exclusive_scan(x)", "the sum at element 2");
  ExpectRefusal(in, "k, y = reduce_by_key(k, x)", "the sum for the key 7");
  ExpectRefusal({}, "y = iota(i32, 3, 2^31-2)", "the last element, 2147483648,");
  ExpectRefusal({}, "y = iota(u64, 3, 1, -1)", "the last element, -1,");
  Expect(in, "y = reduce(x, wrap)", {ArrayOf<i32>({INT32_MIN + 5})});
  Expect(in, "y = inclusive_scan(x, sum , WRAP )", {ArrayOf<i32>({1, INT32_MIN, INT32_MIN + 5})});
  Expect({}, "y = iota(u32, 2, 0, -1, wrap)", {ArrayOf<u32>({0, UINT32_MAX})});
  Expect({{"wrap", ArrayOf<i32>({3})}}, "y = inner_product(wrap, wrap, wrap)", {ArrayOf<i32>({9})});
  ExpectRefusal(in, "y = reduce(x, wrap, sum)", "the form is reduce(x[, fold][, wrap])");
  ExpectRefusal(in, "y = sort(x, wrap)", "not one of ascending");
}

TEST(Overflow, ConcernsOnlyResults) {
  Expect({{"x", ArrayOf<i64>({INT64_MAX, INT64_MAX, INT64_MIN, -7})}}, "y = reduce(x)",
         {ArrayOf<i64>({INT64_MAX - 8})});
  Expect({{"x", ArrayOf<i32>({65'536, 32'768, -1})}}, "y = reduce(x, product)",
         {ArrayOf<i32>({INT32_MIN})});
  std::vector<u64> factors(40'000, UINT64_MAX);
  ExpectRefusal({{"x", ArrayOf(factors)}}, "y = reduce(x, product)", "overflow");
  factors.back() = 0;
  Expect({{"x", ArrayOf(factors)}}, "y = reduce(x, product)", {ArrayOf<u64>({0})});
}

TEST(Overflow, IsFoundInTheLastElementOfALongSum) {
  std::vector<u32> x(1'000'002, 1);
  x.back() = UINT32_MAX - 1'000'000;
  ExpectRefusal({{"x", ArrayOf(x)}}, "y = reduce(x)", "the sum, 4294967296,");
}

template <typename T>
class OverflowProperties : public testing::Test {
 protected:
  using Limits = std::numeric_limits<T>;

  // From a few of the values around which results begin to overflow.
  std::vector<T> Draw(size_t length) {
    const T root = T{1} << (Limits::digits / 2), half = Limits::max() / 2;
    const std::vector<T> edges = {
        0, 1, 2, 3, root - 1, root, 2 * root, half, half + 1, Limits::max() - 1, Limits::max()};
    std::vector<T> pool(1 + random_() % 3), values(length);
    for (T& value : pool) value = edges[random_() % edges.size()];
    for (T& value : values) {
      value = pool[random_() % pool.size()];
      if (Limits::is_signed && random_() % 2 == 0) value = T{0} - value - (random_() % 4 == 0);
    }
    return values;
  }

  // The last name of the step must get `exact`, if all of that fits.
  void Check(const Inputs& in, const std::string& step, const Exact& exact) {
    std::vector<T> fitting;
    for (const mpz_class& value : exact) {
      if (value < Limits::min() || value > Limits::max()) {
        ++refusals_;
        ExpectRefusal(in, step, "overflow");
        return;
      }
      fitting.push_back(static_cast<T>(Limits::is_signed ? value.get_si() : value.get_ui()));
    }
    ++results_;
    OnEveryDevice([&](Device& device) {
      EXPECT_TRUE(AreSame(Unwrap(RunOn(device, in, {step})).back(), ArrayOf(fitting))) << step;
    });
  }

  std::mt19937_64 random_{1};
  int refusals_ = 0;
  int results_ = 0;
};

using IntegerTypes = testing::Types<i32, u32, i64, u64>;
TYPED_TEST_SUITE(OverflowProperties, IntegerTypes);

TYPED_TEST(OverflowProperties, FoldsAreTrueOrRefused) {
  for (int trial = 0; trial < 120; ++trial) {
    const size_t length = trial % 40 == 39 ? 3000 : this->random_() % 7;
    const auto x = this->Draw(length), y = this->Draw(length);
    SCOPED_TRACE(testing::PrintToString(x) + testing::PrintToString(y));
    std::vector<u32> keys(length);
    for (size_t i = 1; i < length; ++i) keys[i] = keys[i - 1] + (this->random_() % 4 == 0);
    const Inputs in = {{"x", ArrayOf(x)}, {"y", ArrayOf(y)}, {"k", ArrayOf(keys)}};

    mpz_class inner = 0;
    for (size_t i = 0; i < length; ++i) inner += mpz_class(x[i]) * y[i];
    this->Check(in, "r = inner_product(x, y)", {inner});
    for (const bool is_sum : {true, false}) {
      const mpz_class identity = is_sum ? 0 : 1;
      const auto fold = [&](const mpz_class& total, TypeParam value) {
        return is_sum ? mpz_class(total + value) : mpz_class(total * value);
      };
      Exact running = {identity}, totals;
      for (size_t i = 0; i < length; ++i) {
        running.push_back(fold(running.back(), x[i]));
        if (i == 0 || keys[i] != keys[i - 1]) totals.push_back(identity);
        totals.back() = fold(totals.back(), x[i]);
      }
      const std::string rest = is_sum ? "x, sum)" : "x, product)";
      this->Check(in, "r = reduce(" + rest, {running.back()});
      this->Check(in, "r = inclusive_scan(" + rest, Exact(running.begin() + 1, running.end()));
      this->Check(in, "r = exclusive_scan(" + rest, Exact(running.begin(), running.end() - 1));
      this->Check(in, "k, r = reduce_by_key(k, " + rest, totals);
    }
  }
  EXPECT_GT(this->refusals_, 200);
  EXPECT_GT(this->results_, 200);
}

}  // namespace
}  // namespace quern::arrays
