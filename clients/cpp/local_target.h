// Tells whether an address is on this host, which decides if a token may go there without TLS.

#pragma once

#include <string_view>

namespace quern::client {

// Whether a gRPC target is surely on this host: a Unix socket, or loopback in one of the spellings
// that docs/clients.md lists. It goes by the text, and looks up no name.
bool IsLocalTarget(std::string_view target);

}  // namespace quern::client
