#include "service/jobs/job_lanes.h"

#include "base/testing.h"

namespace quern::service {
namespace {

using testing::ElementsAre;

std::vector<std::string> StartAll(JobLanes& lanes) {
  std::vector<std::string> started;
  while (const auto turn = lanes.StartNext()) started.push_back(turn->job);
  return started;
}

TEST(JobLanes, AJobCountsAgainstEveryCardThatItMayUse) {
  const JobLanes::Lane both{"ann", 0, {"cpu", "cuda:0"}};
  JobLanes lanes(1);
  lanes.Add(both, 1, "both");
  lanes.Add({"ann", 0, {"cuda:0", "cuda:1"}}, 2, "overlapping");
  lanes.Add({"ann", 0, {"cpu"}}, 3, "cpu");
  lanes.Add({"ann", 0, {"cuda:2"}}, 4, "apart");
  lanes.Add({"ann", 1, {"cpu"}}, 5, "urgent");
  lanes.Add({"bob", 0, {"cpu"}}, 6, "another's");
  EXPECT_THAT(StartAll(lanes), ElementsAre("both", "apart", "urgent", "another's"));
  lanes.Finish(both);
  EXPECT_THAT(StartAll(lanes), ElementsAre("overlapping", "cpu"));
}

TEST(JobLanes, TheOldestGoesFirstUnlessItIsRemoved) {
  const JobLanes::Lane cpu{"ann", 0, {"cpu"}};
  JobLanes lanes(2);
  lanes.Add(cpu, 1, "removed");
  lanes.Add({"ann", 0, {"cpu", "cuda:0"}}, 2, "second");
  lanes.Add(cpu, 3, "third");
  lanes.Add(cpu, 4, "fourth");
  lanes.Remove(cpu, 1);
  EXPECT_THAT(StartAll(lanes), ElementsAre("second", "third"));
}

}  // namespace
}  // namespace quern::service
