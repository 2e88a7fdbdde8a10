// Every algorithm against the C++ standard library, for every type and on every device.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "kernels/arrays/testing.h"

namespace quern::arrays {
namespace {

// Around every size at which some back end starts another pack, warp, tile, level of tiles or
// chunk.
std::vector<size_t> Lengths() {
  std::vector<size_t> lengths = {0, 1, 2, 3, 100'003};
  for (const size_t edge :
       {4, 32, 128, 256, 512, 1024, 3072, 4096, 8192, 16'384, 65'536, 131'072, 262'144}) {
    lengths.insert(lengths.end(), {edge - 1, edge, edge + 1});
  }
  return lengths;
}

template <typename T>
bool Less(T a, T b) {
  return a < b || (!std::isnan(a) && std::isnan(b));
}

template <typename T>
bool Equal(T a, T b) {
  return !Less(a, b) && !Less(b, a);
}

template <typename T>
using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <typename T>
std::vector<T> Pick(const std::vector<T>& elements, const std::vector<i64>& indices) {
  std::vector<T> picked;
  picked.reserve(indices.size());
  for (const i64 index : indices) picked.push_back(elements[index]);
  return picked;
}

template <typename T>
class ArrayProperties : public testing::Test {
 protected:
  // Cycles through three kinds of data: random bits; a few values, including the type's extremes
  // and special values; and fewer, ordinary values.
  std::vector<T> Keys(size_t length) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> pool = {0, 1, 7, Limits::max(), Limits::lowest(), static_cast<T>(-3)};
    const int kind = draws_++ % 3;
    if (kind == 1 && std::is_floating_point_v<T>) {
      pool.insert(pool.end(), {static_cast<T>(-0.0), Limits::infinity(), -Limits::infinity(),
                               Limits::quiet_NaN(), -Limits::quiet_NaN(), Limits::denorm_min()});
    }
    if (kind == 2) draws_ += random() % 2;  // So that each length meets every kind.
    std::vector<T> keys(length);
    for (T& key : keys)
      key = kind == 0 ? std::bit_cast<T>(static_cast<Word<T>>(random()))
                      : pool[random() % pool.size()];
    return keys;
  }

  // Sums and products of these floats are exact in any order. Integers overflow.
  std::vector<T> Terms(size_t length, bool are_factors) {
    std::vector<T> terms(length);
    for (T& term : terms) {
      if (std::is_integral_v<T>) {
        term = static_cast<T>(random() | are_factors);
      } else {
        term = are_factors ? (random() % 2 == 0 ? 1 : -1) : static_cast<int>(random() % 9) - 4;
      }
    }
    return terms;
  }

  struct Fold {
    std::string name;
    T identity;
    T (*combine)(T, T);
  };

  static std::vector<Fold> Folds() {
    using Limits = std::numeric_limits<T>;
    using Wide = std::conditional_t<std::is_integral_v<T>, Word<T>, T>;
    // Least and greatest values come out as plain zeros and NaNs.
    static constexpr auto kPlain = [](T x) {
      return std::isnan(x) ? Limits::quiet_NaN() : x + T{0};
    };
    return {{"sum", 0,
             [](T a, T b) { return static_cast<T>(static_cast<Wide>(a) + static_cast<Wide>(b)); }},
            {"product", 1,
             [](T a, T b) { return static_cast<T>(static_cast<Wide>(a) * static_cast<Wide>(b)); }},
            {"min", Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::max(),
             [](T a, T b) { return kPlain(std::min(a, b, Less<T>)); }},
            {"max", Limits::has_infinity ? -Limits::infinity() : Limits::lowest(),
             [](T a, T b) { return kPlain(std::max(a, b, Less<T>)); }}};
  }

  std::vector<T> InputFor(const Fold& fold, size_t length) {
    return fold.name.starts_with("m") ? Keys(length) : Terms(length, fold.name == "product");
  }

  std::mt19937_64 random{1};

 private:
  int draws_ = 0;
};

using ElementTypes = testing::Types<i32, u32, float, i64, u64, double>;
TYPED_TEST_SUITE(ArrayProperties, ElementTypes);

TYPED_TEST(ArrayProperties, Folds) {
  using T = TypeParam;
  for (const size_t length : Lengths()) {
    SCOPED_TRACE(length);
    for (const auto& fold : this->Folds()) {
      const std::vector<T> x = this->InputFor(fold, length);
      std::vector<T> inclusive(length), exclusive(length);
      std::inclusive_scan(x.begin(), x.end(), inclusive.begin(), fold.combine, fold.identity);
      std::exclusive_scan(x.begin(), x.end(), exclusive.begin(), fold.identity, fold.combine);
      const Inputs in = {{"x", ArrayOf(x)}};
      const Array total = ArrayOf<T>({length == 0 ? fold.identity : inclusive.back()});
      OnEveryBackEnd([&](Device& device) {
        ExpectOn(device, in, "r = reduce(x, " + fold.name + ", wrap)", {total});
      });
      Expect(in, "r = inclusive_scan(x, " + fold.name + ", wrap)", {ArrayOf(inclusive)});
      Expect(in, "r = exclusive_scan(x, " + fold.name + ", wrap)", {ArrayOf(exclusive)});
    }
    const std::vector<T> a = this->Terms(length, false), b = this->Terms(length, false);
    const T product = std::inner_product(a.begin(), a.end(), b.begin(), T{0},
                                         this->Folds()[0].combine, this->Folds()[1].combine);
    OnEveryBackEnd([&](Device& device) {
      ExpectOn(device, {{"a", ArrayOf(a)}, {"b", ArrayOf(b)}}, "r = inner_product(a, b, wrap)",
               {ArrayOf<T>({product})});
    });
  }
}

TYPED_TEST(ArrayProperties, Extremes) {
  for (const size_t length : Lengths()) {
    const auto x = this->Keys(length);
    for (const bool is_max : {false, true}) {
      std::vector<i64> index;
      const auto found = is_max ? std::ranges::max_element(x, Less<TypeParam>)
                                : std::ranges::min_element(x, Less<TypeParam>);
      if (found != x.end()) index.push_back(found - x.begin());
      Expect({{"x", ArrayOf(x)}}, is_max ? "i, v = max_element(x)" : "i, v = min_element(x)",
             {ArrayOf(index), ArrayOf(Pick(x, index))});
    }
  }
}

TYPED_TEST(ArrayProperties, SortsAreStable) {
  for (const size_t length : Lengths()) {
    SCOPED_TRACE(length);
    const auto keys = this->Keys(length);
    const bool is_descending = this->random() % 2 == 1;
    const std::string order = is_descending ? "descending)" : "ascending)";
    std::vector<i64> places(length);
    std::iota(places.begin(), places.end(), 0);
    const Array wide = ArrayOf(places),
                narrow = ArrayOf(std::vector<i32>(places.begin(), places.end()));
    std::ranges::stable_sort(places, [&](i64 a, i64 b) {
      return is_descending ? Less(keys[b], keys[a]) : Less(keys[a], keys[b]);
    });
    const Array sorted = ArrayOf(Pick(keys, places));
    const Inputs in = {{"k", ArrayOf(keys)}, {"wide", wide}, {"narrow", narrow}};
    Expect(in, "r = sort(k, " + order, {sorted});
    Expect(in, "r = argsort(k, " + order, {ArrayOf(places)});
    Expect(in, "k, v = sort_by_key(k, wide, " + order, {sorted, ArrayOf(places)});
    Expect(in, "k, v = sort_by_key(k, narrow, " + order,
           {sorted, ArrayOf(std::vector<i32>(places.begin(), places.end()))});
  }
}

TYPED_TEST(ArrayProperties, Bounds) {
  using T = TypeParam;
  for (const size_t length : Lengths()) {
    std::vector<T> sorted = this->Keys(length), values = this->Keys(300);
    std::ranges::stable_sort(sorted, Less<T>);
    std::ranges::sample(sorted, std::back_inserter(values), 300, this->random);
    std::vector<i64> lower, upper;
    for (const T value : values) {
      lower.push_back(std::ranges::lower_bound(sorted, value, Less<T>) - sorted.begin());
      upper.push_back(std::ranges::upper_bound(sorted, value, Less<T>) - sorted.begin());
    }
    const Inputs in = {{"s", ArrayOf(sorted)}, {"v", ArrayOf(values)}};
    Expect(in, "r = lower_bound(s, v)", {ArrayOf(lower)});
    Expect(in, "r = upper_bound(s, v)", {ArrayOf(upper)});
  }
}

TYPED_TEST(ArrayProperties, Conditions) {
  for (const size_t length : Lengths()) {
    SCOPED_TRACE(length);
    const auto x = this->Keys(length);
    std::vector<i32> marks(length);
    const u64 spread = 1 + this->random() % 5;  // With 1, none is chosen.
    for (i32& mark : marks) mark = this->random() % spread;
    std::vector<i64> places(length);
    std::iota(places.begin(), places.end(), 0);
    const i64 count =
        std::ranges::stable_partition(places, [&](i64 i) { return marks[i] > 0; }).begin() -
        places.begin();
    const Inputs in = {{"x", ArrayOf(x)}, {"marks", ArrayOf(marks)}};
    Expect(in, "n = count_if(marks > 0)", {ArrayOf<i64>({count})});
    Expect(in, "r, n = partition(x, marks > 0)", {ArrayOf(Pick(x, places)), ArrayOf<i64>({count})});
    places.resize(count);
    Expect(in, "r = copy_if(x, marks > 0)", {ArrayOf(Pick(x, places))});
  }
}

TYPED_TEST(ArrayProperties, Runs) {
  using T = TypeParam;
  size_t turn = 0;
  for (const size_t length : Lengths()) {
    SCOPED_TRACE(length);
    std::vector<T> keys = this->Keys(length);
    if (this->random() % 2 == 0)
      std::ranges::stable_sort(keys, Less<T>);  // Runs that span many tiles.
    const auto fold = this->Folds()[turn++ % 4];
    const std::vector<T> values = this->InputFor(fold, length);
    std::vector<T> firsts, totals;
    std::ranges::unique_copy(keys, std::back_inserter(firsts), Equal<T>);
    for (size_t i = 0; i < length; ++i) {
      if (i == 0 || !Equal(keys[i - 1], keys[i])) totals.push_back(fold.identity);
      totals.back() = fold.combine(totals.back(), values[i]);
    }
    const Inputs in = {{"k", ArrayOf(keys)}, {"v", ArrayOf(values)}};
    Expect(in, "r = unique(k)", {ArrayOf(firsts)});
    Expect(in, "k, v = reduce_by_key(k, v, " + fold.name + ", wrap)",
           {ArrayOf(firsts), ArrayOf(totals)});
  }
}

TYPED_TEST(ArrayProperties, IndicesAndBins) {
  using T = TypeParam;
  for (const size_t length : Lengths()) {
    SCOPED_TRACE(length);
    const std::vector<T> target = this->Keys(length / 2 + 1), values = this->Keys(length);
    std::vector<T> scattered = target, small(length);
    std::vector<i64> indices(length), few(7), many(5000);
    for (size_t i = 0; i < length; ++i) {
      indices[i] = this->random() % target.size();
      scattered[indices[i]] = values[i];
      const size_t value = small[i] = this->random() % 5100;
      if (value >= 10 && value < 3510) ++few[(value - 10) / 500];
      if (value < many.size()) ++many[value];
    }
    const Inputs in = {{"x", ArrayOf(target)},
                       {"v", ArrayOf(values)},
                       {"small", ArrayOf(small)},
                       {"i", ArrayOf(indices)},
                       {"j", ArrayOf(std::vector<u32>(indices.begin(), indices.end()))}};
    Expect(in, "r = gather(x, i)", {ArrayOf(Pick(target, indices))});
    Expect(in, "r = scatter(x, j, v)", {ArrayOf(scattered)});
    Expect(in, "r = histogram(small, 7, 10, 3510)", {ArrayOf(few)});
    Expect(in, "r = histogram(small, 5000, 0, 5000)", {ArrayOf(many)});
  }
}

}  // namespace
}  // namespace quern::arrays
