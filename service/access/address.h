// Network addresses: those that flags name, and those that sockets have.

#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace quern::service {

// An IP address and a port. IPv4 addresses are held in their IPv6-mapped form, so that an endpoint
// is the same whichever kind of socket shows it.
struct Endpoint {
  // None for another family.
  static std::optional<Endpoint> Of(const sockaddr_storage& address);
  // The two ends of a connected socket.
  static std::optional<Endpoint> LocalOf(int socket);
  static std::optional<Endpoint> PeerOf(int socket);

  bool is_ipv4() const;
  bool is_loopback() const;
  bool is_wildcard() const;
  // Such as "127.0.0.1" or "::1".
  std::string host() const;
  sockaddr_storage ToSocketAddress() const;

  auto operator<=>(const Endpoint&) const = default;

  std::array<uint32_t, 4> words = {};  // In network byte order.
  uint16_t port = 0;
  uint32_t scope = 0;  // The interface of a link-local address.
};

// An address to listen on: HOST:PORT, unix:PATH or unix-abstract:NAME.
class Address {
 public:
  explicit Address(std::string text) : text_(std::move(text)) {}

  const std::string& text() const { return text_; }
  bool is_unix() const { return text_.starts_with("unix:") || text_.starts_with("unix-abstract:"); }

  // Whether only this machine can reach it. False for anything that is not understood.
  bool IsLocal() const;

  // What a HOST:PORT stands for, each once. Empty if it is not understood.
  std::vector<Endpoint> Resolve() const;

  // With the port that was picked for it.
  std::string WithPort(int port) const;

 private:
  std::string text_;
};

}  // namespace quern::service
