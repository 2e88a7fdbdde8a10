#include "base/host_limits.h"

#include <fstream>
#include <map>
#include <string>

#include "base/testing.h"

namespace quern {
namespace {

CgroupLimits LimitsGiven(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = std::filesystem::path(testing::TempDir()) / "root";
  std::filesystem::remove_all(root);
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << "\n";
  }
  return CgroupLimits::Read(root);
}

TEST(CgroupLimits, AreTheLowestOfAllAncestorsInVersion2) {
  const CgroupLimits limits = LimitsGiven({
      {"proc/self/cgroup", "0::/slurm/job_7/step_0"},
      {"proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw"},
      {"sys/fs/cgroup/slurm/memory.max", "9000"},
      {"sys/fs/cgroup/slurm/job_7/memory.max", "4000"},
      {"sys/fs/cgroup/slurm/job_7/cpu.max", "250000 100000"},
      {"sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max"},
      {"sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000"},
      {"sys/fs/cgroup/slurm/job_8/memory.max", "1"},
  });
  EXPECT_EQ(limits.memory_bytes, 4000);
  EXPECT_EQ(limits.processors, 2.5);
}

TEST(CgroupLimits, FollowEachControllersOwnHierarchyInVersion1) {
  const CgroupLimits limits = LimitsGiven({
      {"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/pod/box\n3:memory:/pod/box\n0::/"},
      {"proc/self/mountinfo",
       "31 24 0:27 /pod/box /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
       "32 24 0:28 / /control\\040groups rw - cgroup cgroup rw,memory"},
      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000"},
      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000"},
      {"control groups/memory.limit_in_bytes", "9223372036854771712"},
      {"control groups/pod/memory.limit_in_bytes", "7000"},
      {"control groups/other/memory.limit_in_bytes", "1"},
  });
  EXPECT_EQ(limits.memory_bytes, 7000);
  EXPECT_EQ(limits.processors, 0.5);
}

TEST(CgroupLimits, AreAbsentWhereNoneIsSet) {
  const CgroupLimits limits = LimitsGiven({
      {"proc/self/cgroup", "4:cpu:/"},
      {"proc/self/mountinfo", "31 24 0:27 / /cpu rw - cgroup cgroup rw,cpu"},
      {"cpu/cpu.cfs_quota_us", "-1"},
      {"cpu/cpu.cfs_period_us", "100000"},
  });
  EXPECT_EQ(limits.memory_bytes, std::nullopt);
  EXPECT_EQ(limits.processors, std::nullopt);
}

}  // namespace
}  // namespace quern
