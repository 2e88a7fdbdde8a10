#include "service/jobs/crash_record.h"

#include <csignal>
#include <fstream>
#include <thread>

#include "base/testing.h"

namespace quern::service {
namespace {

class CrashRecordTest : public testing::Test {
 protected:
  CrashRecordTest() {
    SetMemoryKills(3);
    Open();
  }

  void SetMemoryKills(int count) {
    std::ofstream(counters) << "pgfault 9\noom_kill " << count << "\n";
  }
  std::unique_ptr<CrashRecord> Open() {
    return Unwrap(CrashRecord::Open(testing::TempDir(), counters));
  }

  // Whom the next daemon blames, of the running jobs 1 and 2 and the queued job 3.
  std::string Blamed() {
    const auto record = Open();
    std::string jobs;
    for (const int job : {1, 2, 3}) {
      if (record->Blames(job, job != 3)) jobs += std::to_string(job);
    }
    return jobs;
  }

  void DieOf(int signal, std::optional<int64_t> job) {
    const auto die = [&] {
      const auto record = Open();
      std::optional<CrashRecord::Scope> scope;
      if (job) scope.emplace(*job);
      raise(signal);
    };
    EXPECT_DEATH(die(), "");
  }

  const std::string counters = testing::TempDir() + "vmstat";
};

TEST_F(CrashRecordTest, ACrashCountsOnceAgainstTheJobOnWhoseThreadItHappened) {
  DieOf(SIGSEGV, 2);
  EXPECT_EQ(Blamed(), "2");
  EXPECT_EQ(Blamed(), "");
}

TEST_F(CrashRecordTest, ACrashOnASharedThreadCountsAgainstEveryRunningJob) {
  DieOf(SIGABRT, std::nullopt);
  EXPECT_EQ(Blamed(), "12");
}

TEST_F(CrashRecordTest, ACallsCrashAndAnOperatorsKillCountAgainstNone) {
  DieOf(SIGSEGV, CrashRecord::Scope::kNoJob);
  EXPECT_EQ(Blamed(), "");
  DieOf(SIGKILL, 1);
  EXPECT_EQ(Blamed(), "");
}

TEST_F(CrashRecordTest, RunningOutOfMemoryCountsButAnotherProcessDoingSoDoesNot) {
  DieOf(SIGKILL, 1);
  SetMemoryKills(4);
  EXPECT_EQ(Blamed(), "12");
  auto survivor = Open();
  SetMemoryKills(5);
  survivor->Refresh();
  survivor.reset();
  EXPECT_EQ(Blamed(), "");
}

}  // namespace
}  // namespace quern::service
