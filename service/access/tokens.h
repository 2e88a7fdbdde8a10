#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace quern::service {

// Bearer tokens and the identities that they stand for. Errors never show a token.
class Tokens {
 public:
  // Each line is "NAME TOKEN", or a token alone, which is then an identity of its own. Blank lines
  // and those that start with # are skipped. A name may have several tokens.
  static absl::StatusOr<Tokens> Parse(std::string_view file);

  std::optional<std::string> Identify(std::string_view token) const;

 private:
  // By digest, so that the time of a look-up tells nothing about the tokens.
  absl::flat_hash_map<std::string, std::string> names_;
};

}  // namespace quern::service
