#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "base/testing.h"
#include "service/access/connection_table.h"
#include "service/access/listener.h"
#include "service/access/peer_user.h"
#include "service/access/socket_table.h"

namespace quern::service {
namespace {

Endpoint At(const std::string& address) { return Address(address).Resolve().at(0); }

// A connection to a listener of its own.
struct Loopback {
  explicit Loopback(const std::string& host, bool as_mapped = false)
      : listener(Unwrap(Listener::Open(Address(host + ":0")))) {
    const Endpoint server = At(listener->address());
    sockaddr_storage address = server.ToSocketAddress();
    if (as_mapped) {
      sockaddr_in6 mapped{.sin6_family = AF_INET6, .sin6_port = htons(server.port)};
      std::memcpy(&mapped.sin6_addr, server.words.data(), sizeof server.words);
      std::memcpy(&address, &mapped, sizeof mapped);
    }
    client = Descriptor(socket(address.ss_family, SOCK_STREAM, 0));
    EXPECT_EQ(connect(client.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    pollfd ready{.fd = listener->sockets()[0].get(), .events = POLLIN};
    poll(&ready, 1, -1);
    accepted = Descriptor(accept(ready.fd, nullptr, nullptr));
  }

  std::unique_ptr<Listener> listener;
  Descriptor client;
  Descriptor accepted;
};

void ExpectKnownUntilClosed(Loopback connection, const char* table_path) {
  const Endpoint near = *Endpoint::LocalOf(connection.accepted.get());
  const Endpoint far = *Endpoint::PeerOf(connection.accepted.get());
  const auto in_table = [&] {
    std::ifstream table(table_path);
    return FindSocketOwner(far, near, table);
  };
  EXPECT_EQ(FindPeerUser(connection.accepted.get()), geteuid());
  // One reading may miss a row while other programs connect.
  EXPECT_TRUE(in_table() == geteuid() || in_table() == geteuid() || in_table() == geteuid());
  connection.client = Descriptor();
  EXPECT_EQ(FindPeerUser(connection.accepted.get()), std::nullopt);
  EXPECT_EQ(FindSocketOwner(far, near), std::nullopt);
  EXPECT_EQ(in_table(), std::nullopt);
}

TEST(PeerUser, IsKnownOverIpv4UntilItCloses) {
  ExpectKnownUntilClosed(Loopback("127.0.0.1"), "/proc/net/tcp");
}

TEST(PeerUser, IsKnownOverIpv6UntilItCloses) {
  if (!Listener::Open(Address("[::1]:0")).ok()) GTEST_SKIP() << "this machine has no IPv6";
  ExpectKnownUntilClosed(Loopback("[::1]"), "/proc/net/tcp6");
  ExpectKnownUntilClosed(Loopback("127.0.0.1", /*as_mapped=*/true), "/proc/net/tcp6");
}

TEST(SocketTable, AListenerDoesNotOwnAConnectionThatIsNotThere) {
  const auto listener = Unwrap(Listener::Open(Address("127.0.0.1:0")));
  EXPECT_EQ(FindSocketOwner(At(listener->address()), At("127.0.0.1:9")), std::nullopt);
}

TEST(SocketTable, OnlyALiveSocketWithBothEndsTheSameCounts) {
  const auto owner = [](const char* local, const char* remote, const char* state, int inode) {
    std::istringstream table(absl::StrCat(
        "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid\n   7: ",
        local, " ", remote, " ", state, " 00000000:00000000 00:00000000 00000000  1234        0 ",
        inode, " 1 0000000000000000 20 4 30 10 -1\n"));
    return FindSocketOwner(At("127.0.0.1:40000"), At("127.0.0.1:7440"), table);
  };
  EXPECT_EQ(owner("0100007F:9C40", "0100007F:1D10", "01", 99), 1234);
  EXPECT_EQ(owner("0000000000000000FFFF00000100007F:9C40", "0000000000000000FFFF00000100007F:1D10",
                  "01", 99),
            1234);
  EXPECT_FALSE(owner("0100007F:9C40", "0100007F:1D10", "01", 0));
  EXPECT_FALSE(owner("0100007F:9C40", "0100007F:1D10", "05", 99));
  EXPECT_FALSE(owner("0100007F:1D10", "0100007F:9C40", "01", 99));
  EXPECT_FALSE(owner("0200007F:9C40", "0100007F:1D10", "01", 99));
  EXPECT_FALSE(owner("0100007F:9C40", "0100007F:1D11", "01", 99));
}

Descriptor NewSocket() { return Descriptor(socket(AF_UNIX, SOCK_STREAM, 0)); }

std::string NameOf(const Descriptor& connection) { return absl::StrCat("fd:", connection.get()); }

TEST(ConnectionTable, ADescriptorGoesToAnotherUserOnlyLongAfterItCloses) {
  ConnectionTable table(100);
  const std::string first = NameOf(table.AddByDescriptor(NewSocket(), 1));
  EXPECT_EQ(NameOf(table.AddByDescriptor(NewSocket(), 1)), first);
  const Descriptor second = table.AddByDescriptor(NewSocket(), 2);
  const Descriptor unknown = table.AddByDescriptor(NewSocket(), std::nullopt);
  for (int sweep = 0; sweep < ConnectionTable::kSweepsToForget; ++sweep) {
    EXPECT_NE(NameOf(table.AddByDescriptor(NewSocket(), 2)), first);
    EXPECT_EQ(table.Find(first), 1);
    table.Sweep();
  }
  EXPECT_EQ(table.Find(first), std::nullopt);
  EXPECT_EQ(table.Find(NameOf(second)), 2);
  EXPECT_EQ(table.Find(NameOf(unknown)), std::nullopt);
  EXPECT_EQ(NameOf(table.AddByDescriptor(NewSocket(), 3)), first);
}

TEST(ConnectionTable, APortThatWasAnotherUsersIsRefused) {
  ConnectionTable table(100);
  const Loopback connection("127.0.0.1");
  const auto add = [&](ConnectionTable::User user) {
    return table.AddByAddress(Descriptor(dup(connection.accepted.get())), user).is_open();
  };
  EXPECT_TRUE(add(1));
  EXPECT_FALSE(add(2));
  EXPECT_FALSE(add(std::nullopt));
  EXPECT_TRUE(add(1));
  const uint16_t port = Endpoint::LocalOf(connection.client.get())->port;
  EXPECT_EQ(table.Find(absl::StrCat("ipv4:127.0.0.1:", port)), 1);
}

TEST(ConnectionTable, OneUserCannotTakeEveryDescriptor) {
  ConnectionTable table(1);
  const Descriptor first = table.AddByDescriptor(NewSocket(), 1);
  EXPECT_FALSE(table.AddByDescriptor(NewSocket(), 1).is_open());
  EXPECT_TRUE(table.AddByDescriptor(NewSocket(), 2).is_open());
}

TEST(Listener, RefusesWhatIsTakenAndLeavesOtherFilesAlone) {
  const auto is_refused = FailsWith(absl::StatusCode::kUnavailable, "another program");
  const std::string path = absl::StrCat("/tmp/quern-listener-", getpid());
  for (const std::string& text :
       {std::string("localhost:0"), "unix:" + path, "unix-abstract:" + path}) {
    const auto listener = Unwrap(Listener::Open(Address(text)));
    EXPECT_THAT(Listener::Open(Address(listener->address())), is_refused);
  }
  EXPECT_FALSE(std::filesystem::exists(path));
  std::ofstream(path) << "not a socket";
  EXPECT_THAT(Listener::Open(Address("unix:" + path)), is_refused);
  EXPECT_TRUE(std::filesystem::remove(path));
}

}  // namespace
}  // namespace quern::service
