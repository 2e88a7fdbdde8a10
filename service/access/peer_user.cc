#include "service/access/peer_user.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "service/access/socket_table.h"

namespace quern::service {
namespace {

// In a user namespace, all users who have no number there show as one.
bool StandsForManyUsers(uid_t user) {
  static const std::optional<uid_t> kOverflow = []() -> std::optional<uid_t> {
    uint64_t inside = 0;
    uint64_t outside = 0;
    uint64_t count = 0;
    std::ifstream map("/proc/self/uid_map");
    if (!map.is_open() || (map >> inside >> outside >> count && count == UINT32_MAX)) return {};
    uid_t overflow = 65534;
    std::ifstream("/proc/sys/kernel/overflowuid") >> overflow;
    return overflow;
  }();
  return user == kOverflow;
}

// Whether the permissions of a Unix socket's file or folders keep every other user out.
bool IsPrivate(int socket) {
  sockaddr_un address{};
  socklen_t size = sizeof address - 1;
  if (getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) return false;
  std::error_code error;
  std::filesystem::path path = std::filesystem::canonical(address.sun_path, error);
  for (mode_t way_in = S_IWGRP | S_IWOTH; path.has_relative_path(); way_in = S_IXGRP | S_IXOTH) {
    struct stat file = {};
    if (stat(path.c_str(), &file) != 0) return false;
    if (file.st_uid == geteuid() && (file.st_mode & way_in) == 0) return true;
    path = path.parent_path();
  }
  return false;
}

std::optional<uid_t> FindUnixUser(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  // Some versions of gVisor answer with the process that asks.
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid != getpid() &&
      !StandsForManyUsers(peer.uid)) {
    return peer.uid;
  }
  return IsPrivate(socket) ? std::optional(geteuid()) : std::nullopt;
}

bool IsConnected(int socket) {
  pollfd events{.fd = socket, .events = POLLRDHUP};
  return poll(&events, 1, /*timeout=*/0) == 0;
}

std::optional<uid_t> FindTcpUser(int socket, const Endpoint& local) {
  const std::optional<Endpoint> peer = Endpoint::PeerOf(socket);
  if (!peer || !peer->is_loopback() || !IsConnected(socket)) return std::nullopt;
  const std::optional<uid_t> user = FindSocketOwner(*peer, local);
  // While this end is connected, no newer socket can be established between the same ports.
  return user && !StandsForManyUsers(*user) && IsConnected(socket) ? user : std::nullopt;
}

}  // namespace

std::optional<uid_t> FindPeerUser(int socket) {
  const std::optional<Endpoint> local = Endpoint::LocalOf(socket);
  return local ? FindTcpUser(socket, *local) : FindUnixUser(socket);
}

}  // namespace quern::service
