#include "service/access/acceptor.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <chrono>
#include <span>

#include "base/errors.h"

namespace quern::service {

Acceptor::Acceptor(std::vector<std::unique_ptr<Listener>> listeners, Authenticator& authenticator,
                   Handler handler)
    : listeners_(std::move(listeners)),
      authenticator_(authenticator),
      handler_(std::move(handler)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Acceptor::Run(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kSweepInterval = std::chrono::seconds(10);
  const Descriptor wake(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&] { eventfd_write(wake.get(), 1); });
  std::vector<pollfd> events = {{.fd = wake.get(), .events = POLLIN}};
  for (const auto& listener : listeners_) {
    for (const Descriptor& socket : listener->sockets()) {
      events.push_back({.fd = socket.get(), .events = POLLIN});
    }
  }
  for (Clock::time_point last_sweep = Clock::now(); !stop.stop_requested();) {
    if (Clock::now() - last_sweep >= kSweepInterval) {
      authenticator_.SweepConnections();
      last_sweep = Clock::now();
    }
    if (poll(events.data(), events.size(), kSweepInterval.count()) <= 0) continue;
    for (const pollfd& event : std::span(events).subspan(1)) {
      if (event.revents == 0) continue;
      // Without memory, only this connection is lost.
      CatchExceptions([&] { return Accept(event.fd), absl::OkStatus(); }).IgnoreError();
    }
  }
}

void Acceptor::Accept(int listening_socket) {
  Descriptor connection(accept4(listening_socket, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!connection.is_open()) {
    // For want of descriptors or memory. The connection stays ready, so this must not spin.
    if (errno != EAGAIN && errno != ECONNABORTED) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return;
  }
  // As gRPC sets them on the connections that it accepts. A Unix socket has neither.
  const int yes = 1;
  const int unacknowledged_milliseconds = 20'000;
  setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  setsockopt(connection.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &unacknowledged_milliseconds,
             sizeof unacknowledged_milliseconds);
  connection = authenticator_.Admit(std::move(connection));
  if (connection.is_open()) handler_(listening_socket, std::move(connection));
}

}  // namespace quern::service
