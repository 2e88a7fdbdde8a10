#include "service/access/listener.h"

#include <sys/un.h>

#include <cerrno>
#include <climits>
#include <cstddef>
#include <filesystem>
#include <system_error>

#include "absl/strings/strip.h"

namespace quern::service {
namespace {

constexpr int kSocketType = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;

int BindAndListen(const Descriptor& socket, const void* address, socklen_t size) {
  // The kernel cuts the backlog to the longest that it allows.
  const bool listens = bind(socket.get(), static_cast<const sockaddr*>(address), size) == 0 &&
                       listen(socket.get(), INT_MAX) == 0;
  return listens ? 0 : errno;
}

int ListenOn(const Endpoint& endpoint, Descriptor& result) {
  const sockaddr_storage address = endpoint.ToSocketAddress();
  result = Descriptor(socket(address.ss_family, kSocketType, 0));
  if (!result.is_open()) return errno;
  const int yes = 1;
  const int no = 0;
  // Connections of the last daemon may still be closing.
  setsockopt(result.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (!endpoint.is_ipv4()) setsockopt(result.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
  return BindAndListen(result, &address,
                       endpoint.is_ipv4() ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
}

bool IsAbsent(int error) { return error == EADDRNOTAVAIL || error == EAFNOSUPPORT; }

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Open(const Address& address) {
  // A port that is free on a name's first address may be taken on its second.
  const int attempts = address.text().ends_with(":0") ? 10 : 1;
  int error = EADDRINUSE;
  for (int attempt = 0; attempt < attempts && error == EADDRINUSE; ++attempt) {
    std::unique_ptr<Listener> listener(new Listener);
    error = address.is_unix() ? listener->OpenUnix(address) : listener->OpenTcp(address);
    if (error == 0) return listener;
  }
  return absl::UnavailableError(error == EADDRINUSE ? "another program is using it"
                                : error == EINVAL   ? "it is not a known HOST:PORT or a unix:PATH"
                                                    : std::generic_category().message(error));
}

Listener::~Listener() {
  if (!file_.empty()) unlink(file_.c_str());
}

int Listener::OpenUnix(const Address& address) {
  std::string_view name = address.text();
  const bool is_file = absl::ConsumePrefix(&name, "unix:");
  if (!is_file) absl::ConsumePrefix(&name, "unix-abstract:");
  sockaddr_un place{.sun_family = AF_UNIX};
  if (name.empty()) return EINVAL;
  if (name.size() >= sizeof place.sun_path) return ENAMETOOLONG;
  // A path ends with a zero byte, and an abstract name starts with one.
  name.copy(&place.sun_path[is_file ? 0 : 1], name.size());
  const socklen_t size = offsetof(sockaddr_un, sun_path) + name.size() + 1;

  if (std::error_code ignored; is_file && std::filesystem::is_socket(name, ignored)) {
    const Descriptor probe(socket(AF_UNIX, kSocketType, 0));
    if (connect(probe.get(), reinterpret_cast<const sockaddr*>(&place), size) != 0 &&
        errno == ECONNREFUSED) {
      unlink(place.sun_path);
    }
  }
  const Descriptor& listening = sockets_.emplace_back(socket(AF_UNIX, kSocketType, 0));
  if (!listening.is_open()) return errno;
  if (const int error = BindAndListen(listening, &place, size); error != 0) return error;
  address_ = address.text();
  if (is_file) file_ = name;
  return 0;
}

int Listener::OpenTcp(const Address& address) {
  std::vector<Endpoint> endpoints = address.Resolve();
  if (endpoints.empty()) return EINVAL;
  uint16_t port = endpoints.front().port;
  const bool is_wildcard = endpoints.front().is_wildcard();
  if (is_wildcard) endpoints = {Endpoint{}, Endpoint{{0, 0, htonl(0xFFFF), INADDR_ANY}}};
  int error = 0;
  for (Endpoint& endpoint : endpoints) {
    endpoint.port = port;
    Descriptor listening;
    error = ListenOn(endpoint, listening);
    if (IsAbsent(error)) continue;
    if (error != 0) return error;
    port = Endpoint::LocalOf(listening.get()).value_or(endpoint).port;
    sockets_.push_back(std::move(listening));
    if (is_wildcard) break;
  }
  address_ = address.WithPort(port);
  return sockets_.empty() ? error : 0;
}

}  // namespace quern::service
