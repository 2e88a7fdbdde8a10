#include "service/rpc/operations/operation_messages.h"

#include "service/common_messages.h"
#include "service/rpc/common/testing.h"
#include "service/rpc/operations/job_filter.h"

namespace quern::service {
namespace {

using testing::ElementsAre;

Caller Ann() { return {.identity = "ann"}; }
Caller Administrator() { return {.identity = "root", .is_admin = true}; }

TEST(JobFilter, TermsNarrowTheCallersOwnJobs) {
  const JobStore::Filter filter =
      Unwrap(ParseFilter(Ann(), "done = false AND metadata.state = RUNNING"));
  EXPECT_THAT(filter.owners, ElementsAre("ann"));
  EXPECT_EQ(filter.least_state, v1::JOB_STATE_RUNNING);
  EXPECT_EQ(filter.greatest_state, v1::JOB_STATE_RUNNING);
  EXPECT_THAT(ParseFilter(Ann(), "state = SLEEPING"), IsInvalid("state = SLEEPING"));
}

TEST(JobFilter, OnlyAnAdministratorNamesOtherOwners) {
  for (const char* text : {"owner = bob", "owner = *"}) {
    EXPECT_THAT(ParseFilter(Ann(), text), FailsWith(absl::StatusCode::kPermissionDenied, ""));
  }
  EXPECT_THAT(Unwrap(ParseFilter(Administrator(), "owner = \"Bob\"")).owners, ElementsAre("Bob"));
  EXPECT_THAT(Unwrap(ParseFilter(Administrator(), "owner = *")).owners, ElementsAre());
}

TEST(OperationMessages, AnAdministratorSeesNoneOfTheOwnersData) {
  const JobRecord job{
      .name = "operations/1",
      .owner = "ann",
      .metadata = ParseText<v1::JobMetadata>("state: JOB_STATE_FAILED request_id: 'private'"),
      .error = ToProto(InvalidInput("tree", "private"))};
  EXPECT_EQ(ToProtoWithoutResponse(Ann(), job).error().message(), "tree: private");
  const Operation redacted = ToProtoWithoutResponse(Administrator(), job);
  EXPECT_TRUE(redacted.done());
  EXPECT_EQ(redacted.error().message(), "INVALID_TREE");
  EXPECT_THAT(redacted.SerializeAsString(), testing::Not(testing::HasSubstr("private")));
}

}  // namespace
}  // namespace quern::service
