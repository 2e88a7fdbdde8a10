// Asks the kernel which local user is at the other end of a connection.

#pragma once

#include <sys/types.h>

#include <optional>

namespace quern::service {

// The user at the far end of an accepted Unix or loopback TCP connection. None for any other, and
// whenever there is doubt.
std::optional<uid_t> FindPeerUser(int socket);

}  // namespace quern::service
