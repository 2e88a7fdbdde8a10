#include "service/rpc/life/life_messages.h"

#include "service/rpc/common/testing.h"

namespace quern::service {
namespace {

constexpr const char* kBlinker = "pattern { text: 'x = 3, y = 1\\n3o!' } ";

absl::StatusOr<life::StepOptions> Read(const std::string& fields, bool is_stream = false) {
  InMemoryResources resources;
  std::vector<std::string> warnings;
  const auto request = ParseText<v1::StepRequest>(kBlinker + fields);
  return ReadStepOptions(request, Unwrap(ReadStart(request, resources, warnings)), is_stream);
}

TEST(LifeMessages, AGifHasAboutAHundredFramesByDefault) {
  const life::StepOptions options =
      Unwrap(Read("generations: '1e3' output_format: PATTERN_FORMAT_GIF"));
  EXPECT_EQ(options.generations, 1000);
  EXPECT_EQ(options.interval, 10);
}

TEST(LifeMessages, EachEngineKeepsItsMeaning) {
  EXPECT_EQ(Unwrap(Read("")).algorithm, life::Algorithm::kAutomatic);
  EXPECT_EQ(Unwrap(Read("engine: LIFE_ENGINE_DENSE")).algorithm, life::Algorithm::kDense);
  EXPECT_EQ(Unwrap(Read("engine: LIFE_ENGINE_SPARSE")).algorithm, life::Algorithm::kSparse);
  EXPECT_EQ(Unwrap(Read("engine: LIFE_ENGINE_HASHLIFE")).algorithm, life::Algorithm::kHashLife);
}

TEST(LifeMessages, OnlyAStreamMayHaveAnyNumberOfSamples) {
  const std::string many = "generations: '1e6' sample_interval: '1'";
  EXPECT_THAT(Read(many), IsInvalid("the limit is 100000"));
  EXPECT_EQ(Unwrap(Read(many, /*is_stream=*/true)).interval, 1);
  EXPECT_THAT(Read("generations: '9'", /*is_stream=*/true), IsInvalid("needs a sample_interval"));
}

TEST(LifeMessages, ABatchJoinsItsPartsAndWarnsOfMissingPeriods) {
  InMemoryResources resources;
  std::vector<std::string> warnings;
  const auto request = ParseText<v1::StepBatchRequest>("rule: 'B3/S23:T16' random_count: 3");
  v1::StepBatchResponse response;
  ToProto(Unwrap(ReadBatch(request, resources, warnings)), {{{4, 5}, {1, 2}}, {{6}, {0}}},
          response);
  EXPECT_THAT(response.populations(), testing::ElementsAre(4, 5, 6));
  EXPECT_THAT(response.periods(), testing::ElementsAre(1, 2, 0));
  EXPECT_THAT(response.warnings(), testing::ElementsAre(testing::HasSubstr("no period")));
}

}  // namespace
}  // namespace quern::service
