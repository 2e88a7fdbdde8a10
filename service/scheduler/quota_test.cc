#include "service/scheduler/quota.h"

#include "base/errors.h"
#include "base/testing.h"

namespace quern::service {
namespace {

MATCHER_P(IsOverloaded, reason, "") {
  return ReasonOf(arg.status()) == reason && RetryDelayOf(arg.status()).has_value();
}

TEST(Quota, OneIdentityCannotTakeItAll) {
  Quota quota(8, "calls");
  Lease anns = Unwrap(quota.Take("ann", 6));
  EXPECT_THAT(quota.Take("ann"), IsOverloaded("QUEUE_FULL"));
  const Lease bobs = Unwrap(quota.Take("bob", 2));
  EXPECT_THAT(quota.Take("cat"), IsOverloaded("QUEUE_FULL"));
  EXPECT_FALSE(quota.AwaitUnused(absl::InfinitePast()));
  anns = Lease();
  EXPECT_EQ(quota.used(), 2);
  EXPECT_TRUE(quota.Take("ann", 6).ok());
}

TEST(Quota, GivesNoRetryAdviceForWhatCanNeverFit) {
  Quota quota(8, "bytes");
  EXPECT_TRUE(quota.Take("", 8).ok());
  EXPECT_THAT(quota.Take("", 9), FailsWith(absl::StatusCode::kResourceExhausted, "the limit is 8"));
  EXPECT_FALSE(RetryDelayOf(quota.Take("", 9).status()));
}

}  // namespace
}  // namespace quern::service
