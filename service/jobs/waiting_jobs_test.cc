#include "service/jobs/waiting_jobs.h"

#include "base/testing.h"

namespace quern::service {
namespace {

using testing::ElementsAre;

std::vector<std::string> StartAll(WaitingJobs& waiting) {
  std::vector<std::string> started;
  while (const auto next = waiting.StartNext()) started.push_back(next->job);
  return started;
}

TEST(WaitingJobs, AJobCountsAgainstEveryCardThatItMayUse) {
  const WaitingJobs::Group both{"ann", 0, {"cpu", "cuda:0"}};
  WaitingJobs waiting(1);
  waiting.Add(both, 1, "both");
  waiting.Add({"ann", 0, {"cuda:0", "cuda:1"}}, 2, "overlapping");
  waiting.Add({"ann", 0, {"cpu"}}, 3, "cpu");
  waiting.Add({"ann", 0, {"cuda:2"}}, 4, "apart");
  waiting.Add({"ann", 1, {"cpu"}}, 5, "urgent");
  waiting.Add({"bob", 0, {"cpu"}}, 6, "another's");
  EXPECT_THAT(StartAll(waiting), ElementsAre("both", "apart", "urgent", "another's"));
  waiting.Finish(both);
  EXPECT_THAT(StartAll(waiting), ElementsAre("overlapping", "cpu"));
}

TEST(WaitingJobs, TheOldestGoesFirstUnlessItIsRemoved) {
  const WaitingJobs::Group cpu{"ann", 0, {"cpu"}};
  WaitingJobs waiting(2);
  waiting.Add(cpu, 1, "removed");
  waiting.Add({"ann", 0, {"cpu", "cuda:0"}}, 2, "second");
  waiting.Add(cpu, 3, "third");
  waiting.Add(cpu, 4, "fourth");
  waiting.Remove(cpu, 1);
  EXPECT_THAT(StartAll(waiting), ElementsAre("second", "third"));
}

}  // namespace
}  // namespace quern::service
