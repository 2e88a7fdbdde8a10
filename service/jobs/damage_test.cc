#include <fstream>
#include <random>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "service/jobs/salvage.h"
#include "service/jobs/schema.h"
#include "service/jobs/store_file.h"
#include "service/jobs/store_fixture.h"

namespace quern::service {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;

class DamageTest : public StoreFixture {
 protected:
  static constexpr const char* kResponse = "result/response";

  static std::string ResultOf(const JobRecord& job) {
    return std::string(job.id == 2 ? 10'000 : 40, 'a' + job.id % 26) + job.name;
  }

  void AddJobs(int count) {
    while (count-- > 0) {
      JobRecord& job = jobs.emplace_back(JobRecord{.id = 0});
      job.name = absl::StrCat("operations/", jobs.size());
      job.owner = absl::StrCat("user", jobs.size() % 3);
      job.metadata.set_workload(std::string(300, 'w'));
      End(job, 100);
      JobStore::Draft draft(*store, job.owner, Kind::kNewJob);
      Unwrap(Write(draft, kResponse, ResultOf({.id = std::ssize(jobs), .name = job.name})));
      Unwrap(store->Save(job, &draft));
    }
  }

  std::string Close() {
    store.reset();
    return Unwrap(ReadFile(file));
  }

  void Overwrite(const std::string& bytes) {
    store.reset();
    fs::remove_all(folder);
    fs::create_directories(folder);
    std::ofstream(file, std::ios::binary) << bytes;
  }

  // Whatever the store gives must be what was put in.
  size_t CountWholeJobs() {
    size_t whole = 0;
    for (const JobRecord& job : jobs) {
      const std::optional<JobRecord> found = Unwrap(store->FindByName(job.name));
      if (!found || found->error.code() == static_cast<int>(StatusCode::kDataLoss)) continue;
      EXPECT_EQ(found->owner, job.owner);
      EXPECT_EQ(found->metadata.SerializeAsString(), job.metadata.SerializeAsString());
      const absl::StatusOr<std::string> result = Read(*found, kResponse);
      EXPECT_TRUE(result.ok() ? *result == ResultOf(job) : absl::IsDataLoss(result.status()));
      whole += result.ok();
    }
    return whole;
  }

  SalvageReport Salvage() {
    store.reset();
    SalvageReport report = Unwrap(SalvageStore(folder));
    Reopen();
    EXPECT_EQ(report.whole_jobs, CountWholeJobs());
    return report;
  }

  std::vector<JobRecord> jobs;
};

TEST_F(DamageTest, AFlippedBitAnywhereInARecordIsFound) {
  JobRecord job{.name = "operations/1", .owner = "ann"};
  job.metadata.set_workload("life");
  job.metadata.set_part_count(7);
  Unwrap(store->Save(job));
  const std::string whole = job.metadata.SerializeAsString();
  Database database = Unwrap(Database::Open(file));
  Unwrap(database.Run("PRAGMA synchronous = OFF"));
  for (size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string flipped = whole;
    flipped[bit / 8] ^= 1 << bit % 8;
    Unwrap(database.Run("UPDATE jobs SET metadata = ?", {Database::Blob{flipped}}));
    const JobRecord found = *Unwrap(store->FindByName(job.name));
    EXPECT_TRUE(found.is_damaged && found.done()) << bit;
  }
  Unwrap(database.Run("UPDATE jobs SET metadata = ?", {Database::Blob{whole}}));
  EXPECT_FALSE(Unwrap(store->FindByName(job.name))->is_damaged);
  Unwrap(database.Run("UPDATE jobs SET owner = 'anl'"));
  EXPECT_TRUE(Unwrap(store->FindByName(job.name))->is_damaged);
}

TEST_F(DamageTest, AStoreThatIsCutShortIsRefusedAndLeftAlone) {
  AddJobs(3);
  const std::string whole = Close();
  for (const size_t size :
       {size_t{0}, size_t{100}, size_t{kPageBytes}, whole.size() - kPageBytes}) {
    Overwrite(whole.substr(0, size));
    EXPECT_THAT(Open(), FailsWith(StatusCode::kDataLoss, "quernd --salvage")) << size;
    EXPECT_EQ(fs::file_size(file), size);
  }
}

TEST_F(DamageTest, AnyZeroedPageIsFoundAndSalvageKeepsTheRest) {
  AddJobs(30);
  const std::string whole = Close();
  int harmless_pages = 0;
  for (size_t start = 0; start < whole.size(); start += kPageBytes) {
    SCOPED_TRACE(start / kPageBytes + 1);
    Overwrite(std::string(whole).replace(start, kPageBytes, kPageBytes, '\0'));
    // The check of a large store passes over the pages of an item's bytes.
    const bool is_in_item = whole[start] == 0;
    EXPECT_EQ(OpenStore(folder, /*max_fully_checked_bytes=*/0).ok(), is_in_item);
    if (auto opened = Open(); opened.ok()) {
      store = *std::move(opened);
      EXPECT_EQ(CountWholeJobs(), jobs.size() - 1);
    } else {
      EXPECT_THAT(opened, FailsWith(StatusCode::kDataLoss, "quernd --salvage"));
    }
    const SalvageReport report = Salvage();
    const bool had_rows = start > 0 && whole[start] == 13;
    if (!had_rows) {
      EXPECT_EQ(report.whole_jobs, jobs.size() - is_in_item);
    }
    if (had_rows) {
      EXPECT_EQ(report.lost_pages, 1);
    }
    harmless_pages += report.whole_jobs == std::ssize(jobs);
  }
  EXPECT_GT(harmless_pages, 10);
}

TEST_F(DamageTest, SalvageAfterRandomFlipsGivesNothingWrong) {
  AddJobs(12);
  const std::string whole = Close();
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    std::string bytes = whole;
    for (int flips = 0; flips < 10;) {
      // Past the header, where a flip could make the store seem newer.
      char& byte = bytes[100 + random() % (bytes.size() - 100)];
      if (byte != 0) byte ^= 1 << random() % 8, ++flips;
    }
    Overwrite(bytes);
    Salvage();
  }
}

TEST_F(DamageTest, SalvageReadsTheLogAndLeavesDeletedJobsDeleted) {
  AddJobs(3);
  Reopen();
  AddJobs(2);
  Unwrap(store->Delete(jobs.front().id));
  // As a daemon that was killed leaves them.
  const std::string log = Unwrap(ReadFile(Companion(file, "-wal")));
  const std::string damaged = Unwrap(ReadFile(file)).replace(0, 100, 100, '\0');
  Overwrite(damaged);
  std::ofstream(Companion(file, "-wal"), std::ios::binary) << log << std::string(5000, 'x');
  const SalvageReport report = Salvage();
  EXPECT_EQ(report.whole_jobs, 4);
  EXPECT_FALSE(Unwrap(store->FindByName(jobs.front().name)));
  EXPECT_EQ(Unwrap(ReadFile(report.originals / "jobs.sqlite")), damaged);
  EXPECT_TRUE(fs::exists(report.originals / "jobs.sqlite-wal"));
}

TEST_F(DamageTest, SalvageRefusesAStoreOfANewerRelease) {
  store.reset();
  Tamper("PRAGMA user_version = 1000");
  const std::string before = Close();
  EXPECT_THAT(SalvageStore(folder), FailsWith(StatusCode::kFailedPrecondition, "newer release"));
  EXPECT_EQ(Close(), before);
}

}  // namespace
}  // namespace quern::service
