#include "service/access/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "absl/strings/strip.h"

namespace quern::service {
namespace {

std::vector<sockaddr_storage> Resolve(std::string_view address) {
  const size_t colon = address.rfind(':');
  if (colon == std::string_view::npos) return {};
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  const std::string port(address.substr(colon + 1));
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), port.c_str(), &hints, &found) != 0) return {};
  std::vector<sockaddr_storage> results;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    std::memcpy(&results.emplace_back(), each->ai_addr, each->ai_addrlen);
  }
  freeaddrinfo(found);
  return results;
}

bool IsLoopback(const sockaddr_storage& address) {
  if (address.ss_family == AF_INET6) {
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
  }
  return ntohl(reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr) >> 24 ==
         IN_LOOPBACKNET;
}

template <typename SocketAddress>
bool Answers(const SocketAddress& address) {
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  const int probe = socket(generic->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool answers = connect(probe, generic, sizeof address) == 0;
  close(probe);
  return answers;
}

}  // namespace

bool Address::IsLocal() const {
  if (is_unix()) return true;
  const std::vector<sockaddr_storage> addresses = Resolve(text_);
  return !addresses.empty() && std::ranges::all_of(addresses, IsLoopback);
}

bool Address::IsTaken() const {
  if (std::string_view path = text_; absl::ConsumePrefix(&path, "unix:")) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return Answers(address);
  }
  return !is_unix() && !text_.ends_with(":0") &&
         std::ranges::any_of(Resolve(text_), [](const sockaddr_storage& address) {
           return IsLoopback(address) && Answers(address);
         });
}

std::string Address::WithPort(int port) const {
  return is_unix() ? text_ : text_.substr(0, text_.rfind(':') + 1) + std::to_string(port);
}

}  // namespace quern::service
