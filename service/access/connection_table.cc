#include "service/access/connection_table.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "service/access/address.h"

namespace quern::service {
namespace {

std::string PeerName(int descriptor) { return absl::StrCat("fd:", descriptor); }

std::string PeerName(const Endpoint& peer) {
  return peer.is_ipv4() ? absl::StrCat("ipv4:", peer.host(), ":", peer.port)
                        : absl::StrCat("ipv6:%5B", peer.host(), "%5D:", peer.port);
}

ino_t InodeOf(int descriptor) {
  struct stat file = {};
  return fstat(descriptor, &file) == 0 ? file.st_ino : 0;
}

}  // namespace

Descriptor ConnectionTable::AddByDescriptor(Descriptor connection, User user) {
  for (int least = 0; connection.is_open() && !IsFreeFor(PeerName(connection.get()), user);) {
    while (!IsFreeFor(PeerName(least), user)) ++least;
    connection = Descriptor(fcntl(connection.get(), F_DUPFD_CLOEXEC, least));
    least = connection.get() + 1;
  }
  if (!connection.is_open() || !TryAssign(PeerName(connection.get()), user, connection.get()))
    return {};
  return connection;
}

Descriptor ConnectionTable::AddByAddress(Descriptor connection, User user) {
  if (!Endpoint::LocalOf(connection.get())) return connection;  // A Unix socket has no such name.
  const std::optional<Endpoint> peer = Endpoint::PeerOf(connection.get());
  if (!peer || (peer->is_loopback() && !TryAssign(PeerName(*peer), user, connection.get())))
    return {};
  return connection;
}

ConnectionTable::User ConnectionTable::Find(std::string_view peer) const {
  const std::shared_lock lock(mutex_);
  const auto found = entries_.find(peer);
  return found == entries_.end() ? std::nullopt : found->second.user;
}

void ConnectionTable::Sweep() {
  const std::scoped_lock lock(mutex_);
  absl::erase_if(entries_, [&](auto& item) {
    Entry& entry = item.second;
    if (InodeOf(entry.descriptor) == entry.inode) return false;
    if (++entry.sweeps_since_closed < kSweepsToForget) return false;
    --name_counts_[entry.user];
    return true;
  });
}

bool ConnectionTable::IsFreeFor(const std::string& name, User user) const {
  const std::shared_lock lock(mutex_);
  const auto found = entries_.find(name);
  return found == entries_.end() || found->second.user == user;
}

bool ConnectionTable::TryAssign(const std::string& name, User user, int descriptor) {
  const Entry entry{user, descriptor, InodeOf(descriptor)};
  const std::scoped_lock lock(mutex_);
  if (const auto found = entries_.find(name); found != entries_.end()) {
    // One port can connect to several addresses at once, and an entry follows only one connection.
    const Entry& earlier = found->second;
    const bool is_in_use =
        earlier.inode != entry.inode && InodeOf(earlier.descriptor) == earlier.inode;
    if (earlier.user != user || is_in_use) return false;
    found->second = entry;
    return true;
  }
  if (name_counts_[user] >= max_names_per_user_) return false;
  ++name_counts_[user];
  entries_.emplace(name, entry);
  return true;
}

}  // namespace quern::service
