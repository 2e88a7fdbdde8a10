#include "service/jobs/state_folder.h"

#include <sys/sysmacros.h>

#include <sstream>

#include "base/testing.h"

namespace quern::service {
namespace {

std::string NameOf(uint32_t magic, int minor_number = 0) {
  std::istringstream mountinfo(
      "30 1 0:41 / /home/ann/far rw,nosuid shared:7 - fuse.sshfs ann@far: rw\n"
      "31 1 0:42 / /work rw - fuse.fuse-overlayfs fuse-overlayfs rw\n");
  return NetworkFileSystem(magic, makedev(0, minor_number), mountinfo);
}

TEST(StateFolder, KnowsNetworkFileSystemsFromLocalOnes) {
  constexpr uint32_t kFuse = 0x65735546;
  EXPECT_EQ(NameOf(0x6969), "NFS");
  EXPECT_EQ(NameOf(0xFF534D42), "SMB");
  EXPECT_EQ(NameOf(0x0BD00BD0), "Lustre");
  EXPECT_EQ(NameOf(kFuse, 41), "sshfs");
  EXPECT_EQ(NameOf(kFuse, 42), "");
  // ext4, tmpfs, overlayfs, and 9P as gVisor shows every volume.
  for (const uint32_t local : {0xEF53, 0x01021994, 0x794C7630, 0x01021997}) {
    EXPECT_EQ(NameOf(local), "");
  }
}

}  // namespace
}  // namespace quern::service
