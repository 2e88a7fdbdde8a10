// Parses the token file, and finds the identity that a bearer token stands for.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace quern::service {

// Errors never show a token.
class Tokens {
 public:
  // Each line is "NAME TOKEN", or a token alone, which is then an identity of its own. Blank lines
  // and those that start with # are skipped. A name may have several tokens. A line whose token is
  // no secret is left out, so that deleting a token but not its name revokes it.
  static absl::StatusOr<Tokens> Parse(std::string_view file);

  std::optional<std::string> Identify(std::string_view token) const;

  // Not OK if a line was left out, or if there are no tokens.
  const absl::Status& refusal() const { return refusal_; }

 private:
  absl::Status refusal_;
  // By digest, so that the time of a look-up tells nothing about the tokens.
  absl::flat_hash_map<std::string, std::string> names_;
};

}  // namespace quern::service
