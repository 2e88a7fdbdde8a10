#include "service/rpc/collatz/collatz_messages.h"

#include "service/rpc/common/testing.h"

namespace quern::service {
namespace {

TEST(CollatzMessages, ARangeEndsBeforeItsEnd) {
  const auto request = Unwrap(ReadRequest(ParseText<v1::ScanRequest>("start: '1e3' end: '2^11'")));
  EXPECT_TRUE(request.range.first == 1000 && request.range.last == 2047);
  v1::ScanResponse response;
  ToProto(request, {}, response);
  EXPECT_EQ(response.start(), "1000");
  EXPECT_EQ(response.end(), "2048");
}

TEST(CollatzMessages, AScanAnswersOnlyWithTheMeasuresAskedFor) {
  const auto request =
      ParseText<v1::ScanRequest>("start: '1' end: '9' measures: COLLATZ_MEASURE_GLIDE");
  v1::ScanResponse response;
  ToProto(Unwrap(ReadRequest(request)), {}, response);
  EXPECT_TRUE(response.has_glide());
  EXPECT_FALSE(response.has_peak() || response.has_delay());
}

TEST(CollatzMessages, RefusesUnknownChoices) {
  EXPECT_THAT(ReadRequest(ParseText<v1::VerifyRequest>("start: '1' end: '9' sieve: 77")),
              IsInvalid("sieve is unknown"));
  EXPECT_THAT(ReadRequest(ParseText<v1::ScanRequest>("start: '1' end: '9' measures: 77")),
              IsInvalid("measures is unknown"));
  EXPECT_THAT(ReadRequest(ParseText<v1::VerifyRequest>("start: '1' end: '9' peak_threshold: '0'")),
              IsInvalid("is below 1"));
}

}  // namespace
}  // namespace quern::service
