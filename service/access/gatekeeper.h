#pragma once

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_context.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "service/access/tokens.h"

namespace quern::service {

// TLS, and who a caller is. Thread-safe.
class Gatekeeper {
 public:
  // Paths of files; empty for none.
  struct Options {
    std::string token_file;
    std::string certificate;
    std::string key;
    std::string client_ca;

    bool authenticates() const { return !token_file.empty() || !client_ca.empty(); }
  };

  static absl::StatusOr<std::unique_ptr<Gatekeeper>> Create(Options options);

  // These read the TLS files again every few seconds, so certificates can be renewed in place.
  std::shared_ptr<grpc::ServerCredentials> credentials() const { return credentials_; }

  // On failure the old tokens stay in force.
  absl::Status ReloadTokens();

  // The name of the caller's token, or else of its certificate. Empty if the daemon asks for
  // neither.
  absl::StatusOr<std::string> Identify(const grpc::ServerContext& context) const;

 private:
  explicit Gatekeeper(Options options) : options_(std::move(options)) {}

  const Options options_;
  std::shared_ptr<grpc::ServerCredentials> credentials_;
  mutable absl::Mutex mutex_;
  Tokens tokens_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace quern::service
