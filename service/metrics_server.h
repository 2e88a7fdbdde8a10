// The HTTP server for /metrics.

#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>

#include "service/access/listener.h"

namespace quern::service {

// Serves for as long as it lives.
//
// prometheus-cpp's own server gives each connection a thread, so a few that send nothing stall it.
// Here one thread waits on all of them, and the oldest makes way when there are too many.
class MetricsServer {
 public:
  // `scrape` returns the page, in Prometheus's text format.
  MetricsServer(std::unique_ptr<Listener> listener, std::function<std::string()> scrape);

 private:
  struct Connection;

  void Run(const std::stop_token& stop) const;
  // Reads or writes what it can without waiting. Returns whether there is more to do.
  bool Advance(Connection& connection) const;
  std::string Respond(std::string_view request) const;

  const std::unique_ptr<Listener> listener_;
  const std::function<std::string()> scrape_;
  std::jthread thread_;
};

}  // namespace quern::service
