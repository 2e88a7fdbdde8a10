// Finds the user who owns a TCP socket in the kernel's table of this network namespace.
//
// Only a socket that is established and that a process still holds counts. One that is closing
// stays in the table for a while, where it seems to be root's.

#pragma once

#include <sys/types.h>

#include <istream>
#include <optional>

#include "service/access/address.h"

namespace quern::service {

// `local` and `remote` are as that socket sees them. This asks by sock_diag, which takes
// microseconds, and reads /proc/net where there is none, as in gVisor.
std::optional<uid_t> FindSocketOwner(const Endpoint& local, const Endpoint& remote);

// The same in the text of /proc/net/tcp or /proc/net/tcp6.
std::optional<uid_t> FindSocketOwner(const Endpoint& local, const Endpoint& remote,
                                     std::istream& table);

}  // namespace quern::service
