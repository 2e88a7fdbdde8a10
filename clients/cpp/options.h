// The settings with which a Client connects, and the environment variables that give their
// defaults.

#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace quern::client {

// The variable's value, or an empty string if it is not set.
std::string EnvironmentVariable(const char* name);

// A daemon's address and the credentials for it. What is left out comes from the environment.
struct ConnectOptions {
  // HOST:PORT, unix:PATH or any other gRPC target. If empty, localhost:7440.
  std::string server = EnvironmentVariable("QUERN_SERVER");
  // If unset, what `token_file` holds, or without one QUERN_TOKEN.
  std::optional<std::string> token = std::nullopt;
  std::string token_file = EnvironmentVariable("QUERN_TOKEN_FILE");
  // With the system's authorities. If unset, QUERN_TLS.
  std::optional<bool> tls = std::nullopt;
  // Paths of PEM files, each of which implies TLS.
  std::string tls_ca = EnvironmentVariable("QUERN_TLS_CA");
  std::string tls_cert = EnvironmentVariable("QUERN_TLS_CERT");
  std::string tls_key = EnvironmentVariable("QUERN_TLS_KEY");
  // Spreads calls over all of the server's addresses. Handles and jobs belong to one daemon, so
  // this suits only calls that use neither.
  bool round_robin = false;
  // Lets a token go to another host without TLS, which is otherwise refused. If unset,
  // QUERN_ALLOW_CLEARTEXT_TOKEN.
  std::optional<bool> allow_cleartext_token = std::nullopt;
};

// The token and the TLS settings of ConnectOptions, with their files already read.
struct Credentials {
  static absl::StatusOr<Credentials> Read(const ConnectOptions& options);

  std::string token = {};
  // With the system's authorities. Giving `authorities` or `certificate` implies TLS too.
  bool use_tls = false;
  // These hold PEM text, not paths.
  std::string authorities = {};
  std::string certificate = {};
  std::string key = {};
  // Without this or TLS, a token goes only to this host: to loopback or a Unix socket.
  bool allow_cleartext_token = false;
};

}  // namespace quern::client
