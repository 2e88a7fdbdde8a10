#include "service/scheduler/fair_share.h"

#include <deque>
#include <map>
#include <random>

#include "base/testing.h"

namespace quern::service {
namespace {

using Member = FairShare::Member;

class FairShareTest : public testing::Test {
 protected:
  Member& Join(const std::string& client, double weight = 1) {
    Member& member = members.emplace_back();
    shares.Add(member, {client, weight});
    shares.SetWantsTurn(member, true);
    return member;
  }

  // Gives out turns, of 5 ms unless `slices` says otherwise, and returns the time of each member.
  std::map<Member*, double> RunFor(double seconds) {
    std::map<Member*, double> used;
    while (seconds > 0) {
      Member* next = shares.Next();
      const double slice = slices.contains(next) ? slices[next] : 0.005;
      shares.Charge(*next, slice);
      used[next] += slice;
      seconds -= slice;
    }
    return used;
  }

  FairShare shares;
  std::deque<Member> members;
  std::map<Member*, double> slices;
};

TEST_F(FairShareTest, ClientsGetEqualTimeHoweverManyTasksAndHoweverLongTheirSlices) {
  Member& anns = Join("ann");
  slices[&anns] = 0.001;
  for (int i = 0; i < 10; ++i) Join("bob");
  for (const auto& [member, seconds] : RunFor(10)) {
    EXPECT_NEAR(seconds, member == &anns ? 5 : 0.5, 0.01);
  }
}

TEST_F(FairShareTest, TimeFollowsWeightAndNobodyStarves) {
  Member& low = Join("ann", 0.1);
  Member& normal = Join("bob", 1);
  Member& high = Join("ann", 10);
  auto used = RunFor(111);
  EXPECT_NEAR(used[&low], 1, 0.02);
  EXPECT_NEAR(used[&normal], 10, 0.02);
  EXPECT_NEAR(used[&high], 100, 0.02);
}

TEST_F(FairShareTest, ASmallCallWaitsForAtMostOneSliceOfEachOtherClient) {
  for (const char* client : {"ann", "ann", "ann", "ann", "bob", "cat"}) Join(client);
  std::mt19937 random(1);
  for (int call = 0; call < 1000; ++call) {
    RunFor(0.005 * (random() % 4));
    Member& small = Join("dan");
    for (int slices_waited = 0; shares.Next() != &small; ++slices_waited) {
      ASSERT_LT(slices_waited, 3);
      shares.Charge(*shares.Next(), 0.005);
    }
    shares.Charge(small, 50e-6);
    shares.Remove(small);
  }
}

TEST_F(FairShareTest, ASmallCallBesideOneLongJobGoesNext) {
  Member& job = Join("ann");
  for (int call = 0; call < 1000; ++call) {
    Member& small = Join(call % 2 == 0 ? "ann" : "bob");
    shares.Charge(job, 0.005);
    ASSERT_EQ(shares.Next(), &small) << call;
    shares.Charge(small, 50e-6);
    shares.Remove(small);
  }
}

TEST_F(FairShareTest, AFloodOfNewcomersDoesNotStarveAJob) {
  Member& job = Join("ann");
  Join("first");
  Join("second");
  int job_turns = 0;
  for (int turn = 0; turn < 3000; ++turn) {
    Member* next = shares.Next();
    shares.Charge(*next, 0.005);
    job_turns += next == &job;
    if (next == &job) continue;
    shares.Remove(*next);
    Join(std::to_string(turn));
  }
  EXPECT_NEAR(job_turns, 1000, 100);
}

TEST_F(FairShareTest, WaitingAsideEarnsNoCredit) {
  Member& ann = Join("ann");
  Member& bob = Join("bob");
  shares.SetWantsTurn(bob, false);
  EXPECT_FALSE(RunFor(100).contains(&bob));
  shares.SetWantsTurn(bob, true);
  EXPECT_NEAR(RunFor(1)[&ann], 0.5, 0.011);
}

}  // namespace
}  // namespace quern::service
