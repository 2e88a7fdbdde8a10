#include "base/memory_budget.h"

#include "base/errors.h"
#include "base/testing.h"
#include "base/work_context.h"

namespace quern {
namespace {

class MemoryBudgetTest : public testing::Test {
 protected:
  absl::StatusOr<Lease> Reserve(MemoryMeter& work, double bytes) {
    const WorkScope scope({&work});
    return budget.Reserve(bytes);
  }

  std::string Allocate(MemoryMeter& work, size_t bytes) {
    const WorkScope scope({&work});
    return ReasonOf(budget.Allocate(bytes).status());
  }

  MemoryBudget budget{"gpu", 100};
  MemoryMeter anns_upload{"ann"}, anns_call{"ann"}, bobs_call{"bob"};
};

TEST_F(MemoryBudgetTest, CountsResidentDataAndRunningWorkOnceEach) {
  ASSERT_EQ(Allocate(anns_upload, 30), "OK");
  EXPECT_EQ(ReasonOf(Reserve(bobs_call, 1e30).status()), "OUT_OF_MEMORY");
  EXPECT_TRUE(RetryDelayOf(Reserve(bobs_call, 71).status()));

  Lease running = Unwrap(Reserve(anns_call, 50));
  for (const size_t more : {0, 20, 30}) {
    ASSERT_EQ(Allocate(anns_call, more), "OK");
    EXPECT_TRUE(Reserve(bobs_call, 20).ok());
    EXPECT_EQ(ReasonOf(Reserve(bobs_call, 21).status()), "MEMORY_BUSY");
  }
  ASSERT_EQ(Allocate(anns_call, 15), "OK");  // It needed more than it said.
  EXPECT_EQ(ReasonOf(Reserve(bobs_call, 6).status()), "MEMORY_BUSY");
  running = Lease();
  EXPECT_EQ(budget.reserved(), 0);
  EXPECT_EQ(budget.allocated(), 95);
}

TEST_F(MemoryBudgetTest, WhatWorkFreesGoesBackToItsReservation) {
  const Lease running = Unwrap(Reserve(anns_call, 60));
  const WorkScope scope({&anns_call});
  MemoryBudget::Free(*Unwrap(budget.Allocate(80)), 80);
  EXPECT_THAT(budget.HeldByIdentity(), testing::ElementsAre(testing::Pair("ann", 60)));
}

TEST_F(MemoryBudgetTest, OneIdentityCannotTakeItAll) {
  budget.SetLimit(100, 0.75);
  EXPECT_EQ(Allocate(anns_upload, 76), "OUT_OF_MEMORY");
  ASSERT_EQ(Allocate(anns_upload, 75), "OK");
  EXPECT_THAT(Reserve(anns_call, 1), FailsWith(absl::StatusCode::kResourceExhausted, "share"));
  EXPECT_EQ(Allocate(bobs_call, 25), "OK");
}

TEST_F(MemoryBudgetTest, WorkThatIsInItsOwnWayIsNotToldToRetry) {
  ASSERT_EQ(Allocate(bobs_call, 10), "OK");
  ASSERT_EQ(Allocate(anns_call, 60), "OK");
  EXPECT_EQ(ReasonOf(Reserve(anns_call, 41).status()), "OUT_OF_MEMORY");
  EXPECT_EQ(ReasonOf(Reserve(anns_call, 35).status()), "MEMORY_BUSY");
  EXPECT_EQ(Allocate(anns_call, 35), "OUT_OF_MEMORY");
  EXPECT_EQ(Allocate(bobs_call, 35), "MEMORY_BUSY");
}

}  // namespace
}  // namespace quern
