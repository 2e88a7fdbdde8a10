#include "clients/cpp/local_target.h"

#include "base/testing.h"

namespace quern::client {
namespace {

TEST(IsLocalTarget, KnowsEverySpellingOfThisHost) {
  for (const char* target : {"localhost",
                             "LocalHost:7440",
                             "localhost.:7440",
                             "a.localhost:7440",
                             "ip6-localhost:7440",
                             "localhost.localdomain:7440",
                             "127.0.0.1:7440",
                             "127.8.9.255:7440",
                             "127.1:7440",
                             "0.0.0.0:7440",
                             ":7440",
                             "[::1]:7440",
                             "::1",
                             "[0:0:0:0:0:0:0:1]",
                             "[::1%lo]:7440",
                             "[::]:7440",
                             "[::ffff:127.0.0.1]:7440",
                             "dns:localhost:7440",
                             "dns:///[::1]:7440",
                             "unix:/run/quern",
                             "unix:///run/quern",
                             "ipv4:127.0.0.1:1,127.0.0.2:1",
                             "ipv6:[::1]:1",
                             "unix-abstract:quern"}) {
    EXPECT_TRUE(IsLocalTarget(target)) << target;
  }
}

TEST(IsLocalTarget, IsNotMisledByALikeness) {
  for (const char* target :
       {"quern.invalid:7440", "localhost.quern.invalid:7440", "127.0.0.1.quern.invalid:7440",
        "notlocalhost:7440", "localhost:1@quern.invalid:7440", "quern.invalid/.localhost",
        "192.0.2.127:7440", "0127.0.0.1:7440", "127.0.0.256:7440", "[2001:db8::1]:7440",
        "[::ffff:192.0.2.1]:7440", "[::1%@quern.invalid]:7440", "dns:///quern.invalid",
        "dns://quern.invalid/localhost:7440", "ipv4:127.0.0.1:1,192.0.2.1:1", "unix.invalid:7440",
        "dns:///"}) {
    EXPECT_FALSE(IsLocalTarget(target)) << target;
  }
}

}  // namespace
}  // namespace quern::client
