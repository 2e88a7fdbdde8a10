#include "clients/cpp/local_target.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace quern::client {
namespace {

bool IsName(std::string_view text) {
  return std::ranges::all_of(
      text, [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; });
}

// A connection to the unspecified address goes to loopback too.
bool IsLocalIpv6(std::string_view text) {
  const size_t zone = text.find('%');
  if (zone != std::string_view::npos && !IsName(text.substr(zone + 1))) return false;
  in6_addr address{};
  if (inet_pton(AF_INET6, std::string(text.substr(0, zone)).c_str(), &address) != 1) return false;
  return IN6_IS_ADDR_LOOPBACK(&address) || IN6_IS_ADDR_UNSPECIFIED(&address) ||
         (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == IN_LOOPBACKNET);
}

// Also in short forms such as 127.1. Resolvers disagree on what a leading zero means.
bool IsLoopbackIpv4(std::string_view host) {
  const std::vector<std::string_view> parts = absl::StrSplit(host, '.');
  return parts.size() >= 2 && parts.size() <= 4 && parts.front() == "127" &&
         std::ranges::all_of(parts, [](std::string_view part) {
           unsigned value = 0;
           return absl::SimpleAtoi(part, &value) && value < 256 && std::to_string(value) == part;
         });
}

bool IsLocalHost(std::string_view host) {
  constexpr std::array<std::string_view, 4> kNames = {"localhost", "localhost.localdomain",
                                                      "ip6-localhost", "ip6-loopback"};
  if (host.empty() || host == "0.0.0.0" || IsLoopbackIpv4(host)) return true;
  const std::string name = absl::AsciiStrToLower(absl::StripSuffix(host, "."));
  return std::ranges::count(kNames, name) > 0 || (IsName(name) && name.ends_with(".localhost"));
}

bool IsLocalAddress(std::string_view address) {
  if (IsLocalIpv6(address)) return true;
  std::string_view host = address;
  if (const size_t colon = address.rfind(':');
      colon != std::string_view::npos && IsName(address.substr(colon + 1))) {
    host = address.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) {
    return IsLocalIpv6(host.substr(1, host.size() - 2));
  }
  return !address.empty() && IsLocalHost(host);
}

}  // namespace

bool IsLocalTarget(std::string_view target) {
  if (target.starts_with("unix:") || target.starts_with("unix-abstract:")) return true;
  const bool is_list =
      absl::ConsumePrefix(&target, "ipv4:") || absl::ConsumePrefix(&target, "ipv6:");
  const bool has_scheme = is_list || absl::ConsumePrefix(&target, "dns:");
  // A name server, as in dns://SERVER/NAME, stays in the text and so is never local.
  if (has_scheme && !absl::ConsumePrefix(&target, "///")) absl::ConsumePrefix(&target, "/");
  if (!is_list) return IsLocalAddress(target);
  const std::vector<std::string_view> addresses = absl::StrSplit(target, ',');
  return std::ranges::all_of(addresses, IsLocalAddress);
}

}  // namespace quern::client
