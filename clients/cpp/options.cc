#include "clients/cpp/options.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/status_macros.h"

namespace quern::client {
namespace {

absl::StatusOr<std::string> ReadToken(const ConnectOptions& options) {
  std::string text = options.token.value_or(EnvironmentVariable("QUERN_TOKEN"));
  if (!options.token && !options.token_file.empty()) {
    ASSIGN_OR_RETURN(text, ReadFile(options.token_file));
  }
  std::string token(absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF")));
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
    return InvalidInput("token", "it must be one word of printable ASCII, with no name before it");
  }
  return token;
}

absl::StatusOr<bool> ReadSwitch(std::optional<bool> given, const char* variable) {
  if (given) return *given;
  const std::string word = absl::AsciiStrToLower(EnvironmentVariable(variable));
  if (word.empty() || word == "off" || word == "on") return word == "on";
  if (bool is_true = false; absl::SimpleAtob(word, &is_true)) return is_true;
  return InvalidInput("TLS", absl::StrCat(variable, " must be 1 or 0, not ", Quote(word)));
}

// An empty file would pass for one that was not named, and so turn TLS off.
absl::StatusOr<std::string> ReadPemIfNamed(const std::string& path) {
  if (path.empty()) return "";
  ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  if (text.empty()) return InvalidInput("TLS", path + " is empty");
  return text;
}

}  // namespace

std::string EnvironmentVariable(const char* name) {
  return std::string(absl::NullSafeStringView(std::getenv(name)));
}

absl::StatusOr<Credentials> Credentials::Read(const ConnectOptions& options) {
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    return InvalidInput("TLS", "give both a client certificate and its key, or neither");
  }
  Credentials credentials;
  ASSIGN_OR_RETURN(credentials.token, ReadToken(options));
  ASSIGN_OR_RETURN(credentials.use_tls, ReadSwitch(options.tls, "QUERN_TLS"));
  ASSIGN_OR_RETURN(credentials.allow_cleartext_token,
                   ReadSwitch(options.allow_cleartext_token, "QUERN_ALLOW_CLEARTEXT_TOKEN"));
  ASSIGN_OR_RETURN(credentials.authorities, ReadPemIfNamed(options.tls_ca));
  ASSIGN_OR_RETURN(credentials.certificate, ReadPemIfNamed(options.tls_cert));
  ASSIGN_OR_RETURN(credentials.key, ReadPemIfNamed(options.tls_key));
  return credentials;
}

}  // namespace quern::client
