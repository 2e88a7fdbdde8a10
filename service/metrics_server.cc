#include "service/metrics_server.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <list>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/errors.h"

namespace quern::service {
namespace {

constexpr size_t kMaxConnections = 128;
constexpr size_t kMaxRequestBytes = size_t{16} << 10;

std::string Response(std::string_view status, std::string_view body, bool is_head = false) {
  return absl::StrCat("HTTP/1.1 ", status,
                      "\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8"
                      "\r\nConnection: close\r\nContent-Length: ",
                      body.size(), "\r\n\r\n", is_head ? "" : body);
}

}  // namespace

struct MetricsServer::Connection {
  Descriptor socket;
  std::string request;
  std::string unsent;
};

MetricsServer::MetricsServer(std::unique_ptr<Listener> listener,
                             std::function<std::string()> scrape)
    : listener_(std::move(listener)),
      scrape_(std::move(scrape)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void MetricsServer::Run(const std::stop_token& stop) const {
  const Descriptor wake(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&] { eventfd_write(wake.get(), 1); });
  std::list<Connection> connections;  // Oldest first.
  while (!stop.stop_requested()) {
    std::vector<pollfd> events = {{.fd = wake.get(), .events = POLLIN}};
    for (const Connection& connection : connections) {
      const int16_t awaited = connection.unsent.empty() ? POLLIN : POLLOUT;
      events.push_back({.fd = connection.socket.get(), .events = awaited});
    }
    for (const Descriptor& socket : listener_->sockets()) {
      events.push_back({.fd = socket.get(), .events = POLLIN});
    }
    if (poll(events.data(), events.size(), /*timeout=*/-1) <= 0) continue;

    auto event = events.begin() + 1;
    for (auto each = connections.begin(); each != connections.end(); ++event) {
      each = event->revents == 0 || Advance(*each) ? std::next(each) : connections.erase(each);
    }
    for (; event != events.end(); ++event) {
      if (event->revents == 0) continue;
      Descriptor socket(accept4(event->fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (socket.is_open()) {
        if (connections.size() == kMaxConnections) connections.pop_front();
        connections.push_back({std::move(socket)});
      } else if (errno != EAGAIN && errno != ECONNABORTED) {
        absl::SleepFor(absl::Milliseconds(50));  // For want of descriptors or memory.
      }
    }
  }
}

bool MetricsServer::Advance(Connection& connection) const {
  if (connection.unsent.empty()) {
    std::array<char, 4096> buffer{};
    const ssize_t size = recv(connection.socket.get(), buffer.data(), buffer.size(), 0);
    if (size <= 0) return size < 0 && errno == EAGAIN;
    const std::string& request = connection.request.append(buffer.data(), size);
    if (!absl::StrContains(request, "\n\r\n") && !absl::StrContains(request, "\n\n")) {
      return request.size() <= kMaxRequestBytes;
    }
    connection.unsent = Respond(request);
  }
  const ssize_t size = send(connection.socket.get(), connection.unsent.data(),
                            connection.unsent.size(), MSG_NOSIGNAL);
  if (size < 0) return errno == EAGAIN;
  return !connection.unsent.erase(0, size).empty();
}

std::string MetricsServer::Respond(std::string_view request) const {
  const bool is_head = absl::ConsumePrefix(&request, "HEAD ");
  if (!is_head && !absl::ConsumePrefix(&request, "GET ")) {
    return Response("501 Not Implemented", "Only GET and HEAD are served.\n");
  }
  const std::string_view path = request.substr(0, request.find_first_of(" ?"));
  if (absl::StripSuffix(path, "/") != "/metrics") {
    return Response("404 Not Found", "Only /metrics is served.\n", is_head);
  }
  std::string page;
  const absl::Status status = CatchExceptions([&] { return page = scrape_(), absl::OkStatus(); });
  return Response(status.ok() ? "200 OK" : "500 Internal Server Error", page, is_head);
}

}  // namespace quern::service
