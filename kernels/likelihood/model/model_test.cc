#include "base/testing.h"
#include "kernels/likelihood/model/model_string.h"

namespace quern::likelihood {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;

constexpr Frequencies kCounted = {0.1, 0.2, 0.3, 0.4};

absl::StatusOr<Model> Parse(std::string_view text) { return ParseModel(text, kCounted); }

auto Category(double rate, double weight) {
  return FieldsAre(DoubleNear(rate, 5e-5), DoubleNear(weight, 1e-15));
}

TEST(ParseModel, PlacesEachModelsParameters) {
  EXPECT_THAT(Unwrap(Parse("hky{4}")).exchangeabilities, ElementsAre(1, 4, 1, 1, 4, 1));
  EXPECT_THAT(Unwrap(Parse("TN{2/3}")).exchangeabilities, ElementsAre(1, 2, 1, 1, 3, 1));
  EXPECT_THAT(Unwrap(Parse("TVM{2,3,4,5}")).exchangeabilities, ElementsAre(2, 3, 4, 5, 3, 1));
  EXPECT_THAT(Unwrap(Parse("GTR{2, 3, 4, 5, 6, 7}")).exchangeabilities,
              ElementsAre(2, 3, 4, 5, 6, 7));
}

TEST(ParseModel, ChoosesFrequencies) {
  EXPECT_EQ(Unwrap(Parse("F81")).frequencies, kCounted);
  EXPECT_EQ(Unwrap(Parse("JC+F")).frequencies, kCounted);
  EXPECT_THAT(Unwrap(Parse("K80{2}")).frequencies, testing::Each(0.25));
  EXPECT_THAT(Unwrap(Parse("HKY{2}+FQ")).frequencies, testing::Each(0.25));
  EXPECT_THAT(Unwrap(Parse("F81+F{0.333,0.333,0.333,0}")).frequencies[0],
              DoubleNear(1. / 3, 1e-15));
}

TEST(ParseModel, GammaRatesAreThoseOfYang1994) {
  EXPECT_THAT(Unwrap(Parse("JC+G{0.5}")).categories,
              ElementsAre(Category(0.0334, 0.25), Category(0.2519, 0.25), Category(0.8203, 0.25),
                          Category(2.8944, 0.25)));
}

TEST(ParseModel, TheMeanRateIsAlwaysOne) {
  for (const char* text : {"JC+I{0.3}", "JC+G32{0.01}+I{0.5}", "JC+G8{1e6}", "JC+R2{0.3,5,0.7,11}",
                           "JC+I{0.2}+R2{0.3,5,0.5,11}"}) {
    const Model model = Unwrap(Parse(text));
    double mean = 0;
    double weights = model.invariant_share;
    for (const RateCategory& category : model.categories) {
      mean += category.weight * category.rate;
      weights += category.weight;
    }
    EXPECT_NEAR(mean, 1, 1e-14) << text;
    EXPECT_NEAR(weights, 1, 1e-14) << text;
  }
}

TEST(ParseModel, NamesWhatIsWrongAndWhere) {
  EXPECT_THAT(Parse(""), IsInvalid("expected a name"));
  EXPECT_THAT(Parse("XYZ"), IsInvalid("\"XYZ\" is not a DNA model"));
  EXPECT_THAT(Parse("GTR+G"), IsInvalid("GTR takes 5 values in braces, not 0"));
  EXPECT_THAT(Parse("JC+G4"), IsInvalid("column 4: G4 takes 1 value"));
  EXPECT_THAT(Parse("HKY{-1}"), IsInvalid("column 5: a value must be"));
  EXPECT_THAT(Parse("F81+F{.5,.5,.5,.5}"), IsInvalid("sum to 2"));
  EXPECT_THAT(Parse("F81+F{1,0,0,0}"), IsInvalid("no base can ever change"));
  EXPECT_THAT(Parse("JC+I{1}"), IsInvalid("below 1"));
  EXPECT_THAT(Parse("JC+G33{1}"), IsInvalid("1 to 32"));
  EXPECT_THAT(Parse("JC+G{1}+R1{1,1}"), IsInvalid("one of +G and +R"));
  EXPECT_THAT(Parse("JC+R2{.2,1,.2,2}"), IsInvalid("weights sum to 0.4"));
}

}  // namespace
}  // namespace quern::likelihood
