#include "service/jobs/job_store.h"

#include "base/errors.h"
#include "base/testing.h"

namespace quern::service {
namespace {

namespace fs = std::filesystem;

class JobStoreTest : public testing::Test {
 protected:
  JobStoreTest() {
    fs::remove_all(folder);
    fs::create_directories(folder);
    Reopen();
  }

  void Reopen() {
    store.reset();
    store = Unwrap(JobStore::Open(folder, /*max_bytes=*/8 << 20));
  }

  static absl::Status Write(JobStore::Draft& draft, const std::string& key,
                            const std::string& bytes) {
    const auto write = [&](ArchiveWriter& to) { return to.PutArray(bytes), absl::OkStatus(); };
    return draft.Write(key, write, absl::OkStatus);
  }

  absl::Status Save(JobRecord& job, const std::string& key, const std::string& bytes) {
    JobStore::Draft draft(*store, /*is_new_job=*/job.id == 0);
    RETURN_IF_ERROR(Write(draft, key, bytes));
    return store->Save(job, &draft);
  }

  absl::StatusOr<std::string> Read(const JobRecord& job, const std::string& key) {
    std::string bytes;
    RETURN_IF_ERROR(store->Read(job.id, key, [&](ArchiveReader& from) {
      return bytes = from.GetArray(), absl::OkStatus();
    }));
    return bytes;
  }

  static void End(JobRecord& job, int64_t time) {
    job.metadata.set_state(v1::JOB_STATE_SUCCEEDED);
    job.metadata.mutable_end_time()->set_seconds(time);
  }

  void Tamper(const char* sql) {
    Unwrap(Unwrap(Database::Open(folder / "jobs.sqlite")).RunScript(sql));
  }

  const fs::path folder = testing::TempDir() + "store";
  const std::string large = std::string(3 << 20, 'x') + "end";
  std::unique_ptr<JobStore> store;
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
  EXPECT_TRUE(absl::IsNotFound(Read(job, "checkpoint").status()));
  EXPECT_TRUE(Unwrap(store->ListUnfinished()).empty());
  EXPECT_LT(fs::file_size(folder / "jobs.sqlite"), 1 << 20);
}

TEST_F(JobStoreTest, SweepingSparesADraftOnlyWhileItLives) {
  {
    JobStore::Draft draft(*store);
    Unwrap(Write(draft, "input", large));
    Unwrap(store->Sweep());
    EXPECT_GT(Unwrap(store->SizeInBytes()), large.size());
  }
  Unwrap(store->Sweep());
  EXPECT_LT(Unwrap(store->SizeInBytes()), 1 << 20);
}

TEST_F(JobStoreTest, FindsNothingOfAnotherOwner) {
  job.metadata.set_request_id("id");
  Unwrap(Save(job, "result/a", "42"));
  for (const std::string& owner : {job.owner, std::string("bob"), std::string()}) {
    const bool is_owner = owner == job.owner;
    EXPECT_EQ(Unwrap(store->FindByName(owner, "first")).has_value(), is_owner);
    EXPECT_EQ(Unwrap(store->FindByRequestId(owner, "id")).has_value(), is_owner);
    EXPECT_EQ(Unwrap(store->FindByItem(owner, "result/a")) != 0, is_owner);
    EXPECT_EQ(Unwrap(store->List(owner, {}, 10)).size(), is_owner);
  }
}

TEST_F(JobStoreTest, RetentionTakesOnlyJobsThatEndedLongAgo) {
  for (const int64_t end : {0, 100, 200}) {
    JobRecord each{.name = std::to_string(end)};
    if (end > 0) End(each, end);
    Unwrap(Save(each, "result/a", "42"));
  }
  Unwrap(store->DeleteEndedBefore(absl::FromUnixSeconds(150)));
  using testing::Field;
  EXPECT_THAT(Unwrap(store->List("", {}, 10)),
              testing::ElementsAre(Field(&JobRecord::name, "200"), Field(&JobRecord::name, "0")));
}

TEST_F(JobStoreTest, ItsLimitRefusesNewJobsButNotOldOnes) {
  Unwrap(Save(job, "a", large + large));
  JobRecord second{.name = "second"};
  EXPECT_EQ(ReasonOf(Save(second, "a", large)), "JOB_STORE_FULL");
  Unwrap(Save(job, "b", large));
  Unwrap(store->Delete(job.id));
  Unwrap(store->Sweep());
  Unwrap(Save(second, "a", large));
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
