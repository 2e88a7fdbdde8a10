#include "service/access/address.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace quern::service {
namespace {

std::optional<Endpoint> EndOf(int socket, int (*get_name)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (get_name(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) return std::nullopt;
  return Endpoint::Of(address);
}

}  // namespace

std::optional<Endpoint> Endpoint::Of(const sockaddr_storage& address) {
  if (address.ss_family == AF_INET) {
    sockaddr_in ipv4{};
    std::memcpy(&ipv4, &address, sizeof ipv4);
    return Endpoint{{0, 0, htonl(0xFFFF), ipv4.sin_addr.s_addr}, ntohs(ipv4.sin_port)};
  }
  if (address.ss_family != AF_INET6) return std::nullopt;
  sockaddr_in6 ipv6{};
  std::memcpy(&ipv6, &address, sizeof ipv6);
  Endpoint endpoint{.port = ntohs(ipv6.sin6_port), .scope = ipv6.sin6_scope_id};
  std::memcpy(endpoint.words.data(), &ipv6.sin6_addr, sizeof endpoint.words);
  return endpoint;
}

std::optional<Endpoint> Endpoint::LocalOf(int socket) { return EndOf(socket, getsockname); }

std::optional<Endpoint> Endpoint::PeerOf(int socket) { return EndOf(socket, getpeername); }

bool Endpoint::is_ipv4() const {
  return words[0] == 0 && words[1] == 0 && ntohl(words[2]) == 0xFFFF;
}

bool Endpoint::is_loopback() const {
  return is_ipv4() ? ntohl(words[3]) >> 24 == IN_LOOPBACKNET
                   : words == decltype(words){0, 0, 0, htonl(1)};
}

bool Endpoint::is_wildcard() const {
  return is_ipv4() ? words[3] == 0 : words == decltype(words){};
}

std::string Endpoint::host() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(is_ipv4() ? AF_INET : AF_INET6, &words[is_ipv4() ? 3 : 0], text.data(),
                   text.size());
}

sockaddr_storage Endpoint::ToSocketAddress() const {
  sockaddr_storage address{};
  if (is_ipv4()) {
    const sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {words[3]}};
    std::memcpy(&address, &ipv4, sizeof ipv4);
  } else {
    sockaddr_in6 ipv6{.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_scope_id = scope};
    std::memcpy(&ipv6.sin6_addr, words.data(), sizeof words);
    std::memcpy(&address, &ipv6, sizeof ipv6);
  }
  return address;
}

bool Address::IsLocal() const {
  if (is_unix()) return true;
  const std::vector<Endpoint> endpoints = Resolve();
  return !endpoints.empty() && std::ranges::all_of(endpoints, &Endpoint::is_loopback);
}

std::vector<Endpoint> Address::Resolve() const {
  const std::string_view text = text_;
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return {};
  const std::string host(absl::StripSuffix(absl::StripPrefix(text.substr(0, colon), "["), "]"));
  const std::string port(text.substr(colon + 1));
  // getaddrinfo would keep the low bits.
  if (int64_t number = 0;
      port.empty() || (absl::SimpleAtoi(port, &number) && number > UINT16_MAX)) {
    return {};
  }
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), port.c_str(), &hints, &found) != 0) return {};
  std::vector<Endpoint> endpoints;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    sockaddr_storage address{};
    std::memcpy(&address, each->ai_addr, each->ai_addrlen);
    const std::optional<Endpoint> endpoint = Endpoint::Of(address);
    if (endpoint && std::ranges::count(endpoints, *endpoint) == 0) endpoints.push_back(*endpoint);
  }
  freeaddrinfo(found);
  return endpoints;
}

std::string Address::WithPort(int port) const {
  return is_unix() ? text_ : text_.substr(0, text_.rfind(':') + 1) + std::to_string(port);
}

}  // namespace quern::service
