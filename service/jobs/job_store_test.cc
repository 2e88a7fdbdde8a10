#include "service/jobs/job_store.h"

#include "base/files.h"
#include "service/jobs/store_file.h"
#include "service/jobs/store_fixture.h"

namespace quern::service {
namespace {

namespace fs = std::filesystem;

class JobStoreTest : public StoreFixture {
 protected:
  const std::string large = std::string(3 << 20, 'x') + "end";
  JobRecord job{.name = "first", .owner = "ann'; DROP TABLE jobs; --"};
};

TEST_F(JobStoreTest, KeepsTheLatestOfEachItemAndOnlyResultsOnceDone) {
  Unwrap(Save(job, "checkpoint", "old"));
  Unwrap(Save(job, "checkpoint", large));
  Unwrap(store->Sweep());
  Reopen();
  EXPECT_EQ(Unwrap(Read(job, "checkpoint")), large);
  EXPECT_EQ(Unwrap(store->ListUnfinished()).at(0).owner, job.owner);

  End(job, 100);
  Unwrap(Save(job, "result/a", "42"));
  Unwrap(store->Sweep());
  EXPECT_EQ(Unwrap(Read(job, "result/a")), "42");
  EXPECT_FALSE(Unwrap(store->Has(job.id, "checkpoint")));
  EXPECT_TRUE(Unwrap(store->ListUnfinished()).empty());
  EXPECT_LT(fs::file_size(folder / "jobs.sqlite"), 1 << 20);
}

TEST_F(JobStoreTest, SweepingSparesADraftOnlyWhileItLives) {
  {
    JobStore::Draft draft(*store, "ann", Kind::kNewJob);
    Unwrap(Write(draft, "input", large));
    Unwrap(store->Sweep());
    EXPECT_GT(Unwrap(store->SizeInBytes()), large.size());
  }
  Unwrap(store->Sweep());
  EXPECT_LT(Unwrap(store->SizeInBytes()), 1 << 20);
  EXPECT_TRUE(store->UsageByOwner().empty());
}

TEST_F(JobStoreTest, FindsNothingOfAnotherOwner) {
  job.metadata.set_request_id("id");
  Unwrap(Save(job, "result/a", "42"));
  for (const std::string& owner : {job.owner, std::string("bob"), std::string()}) {
    const bool is_owner = owner == job.owner;
    EXPECT_EQ(Unwrap(store->FindByRequestId(owner, "id")).has_value(), is_owner);
    EXPECT_EQ(Unwrap(store->List({.owners = {owner}}, 10)).size(), is_owner);
  }
}

TEST_F(JobStoreTest, RetentionTakesOnlyJobsThatEndedLongAgo) {
  for (const int64_t end : {0, 100, 200}) {
    JobRecord each{.name = std::to_string(end)};
    if (end > 0) End(each, end);
    Unwrap(Save(each, "result/a", "42"));
  }
  const auto deleted = Unwrap(store->DeleteEndedBefore(absl::FromUnixSeconds(150)));
  ASSERT_EQ(deleted.size(), 1);
  EXPECT_THAT(deleted[0].item_keys, testing::ElementsAre("result/a"));
  using testing::Field;
  EXPECT_THAT(Unwrap(store->List({}, 10)),
              testing::ElementsAre(Field(&JobRecord::name, "200"), Field(&JobRecord::name, "0")));
}

TEST_F(JobStoreTest, EachOwnerLeavesRoomForTheNext) {
  int count = 0;
  for (const char* owner : {"ann", "bob", "cy"}) {
    absl::Status status;
    const int before = count;
    while (status.ok()) {
      JobRecord next{.name = std::to_string(count), .owner = owner};
      status = Save(next, "request", std::string(300 << 10, 'x'));
      count += status.ok();
    }
    EXPECT_EQ(ReasonOf(status), "JOB_STORE_FULL");
    EXPECT_GT(count, before) << owner;
  }
  EXPECT_EQ(count, 20 + 5 + 1);
  const int64_t anns = store->UsageByOwner().at("ann").bytes();
  Reopen();
  EXPECT_EQ(store->UsageByOwner().at("ann").bytes(), anns);
}

TEST_F(JobStoreTest, AResultWaitsForItsOwnersOtherResultsOrNeverFits) {
  JobRecord second{.name = "second", .owner = job.owner};
  Unwrap(Save(job, "request", "?"));
  Unwrap(Save(second, "request", large));
  End(job, 100);
  End(second, 100);
  Unwrap(Save(job, "result/a", large));
  EXPECT_TRUE(RetryDelayOf(Save(second, "result/a", large)));
  const absl::Status huge = Save(second, "result/a", large + large);
  EXPECT_THAT(huge, FailsWith(absl::StatusCode::kResourceExhausted, "larger than 6 MiB"));
  EXPECT_FALSE(RetryDelayOf(huge));

  Unwrap(store->Delete(job.id));
  Unwrap(Save(second, "result/a", large));
  EXPECT_EQ(Unwrap(Read(second, "result/a")), large);
  const StoreUsage usage = store->UsageByOwner().at(job.owner);
  EXPECT_EQ(usage.done_jobs, 1);
  EXPECT_NEAR(usage.bytes(), large.size(), 2000);
}

TEST_F(JobStoreTest, ADeletedJobLeavesTheFiles) {
  JobRecord kept{.name = "kept"};
  End(job, 100);
  Unwrap(Save(job, "result/a", "a private word"));
  Unwrap(Save(job, "result/b", large + "a private word"));
  Unwrap(Save(kept, "request", std::string(10'000, 'k')));
  Unwrap(store->Delete(job.id));
  EXPECT_EQ(ReasonOf(Read(job, "result/b").status()), "UNKNOWN_JOB");
  Unwrap(store->Sweep());
  const std::string bytes = Unwrap(ReadFile(file)) + Unwrap(ReadFile(Companion(file, "-wal")));
  for (const char* trace : {"private", "xxxx", "ann'"}) {
    EXPECT_EQ(bytes.find(trace), std::string::npos) << trace;
  }
}

TEST_F(JobStoreTest, DamageIsFoundRatherThanRead) {
  Unwrap(Save(job, "a", large));
  Tamper("DELETE FROM chunks WHERE position = 3");
  EXPECT_THAT(Read(job, "a"), FailsWith(absl::StatusCode::kDataLoss, "ends too soon"));
  Tamper("UPDATE chunks SET bytes = zeroblob(length(bytes)) WHERE position = 1");
  EXPECT_THAT(Read(job, "a"), FailsWith(absl::StatusCode::kDataLoss, "damaged"));
}

TEST_F(JobStoreTest, RefusesANewerOrForeignDatabase) {
  store.reset();
  Tamper("PRAGMA user_version = 1000");
  EXPECT_THAT(JobStore::Open(folder, 0), FailsWith(absl::StatusCode::kFailedPrecondition,
                                                   "version 1000, from a newer release"));
  Tamper("PRAGMA application_id = 0");
  EXPECT_THAT(JobStore::Open(folder, 0),
              FailsWith(absl::StatusCode::kFailedPrecondition, "not a job store"));
}

}  // namespace
}  // namespace quern::service
