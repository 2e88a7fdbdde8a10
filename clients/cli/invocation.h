#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "clients/cpp/client.h"

namespace quern::cli {

// The options that every command takes. An empty `server` means a private daemon.
struct Invocation : client::ConnectOptions {
  std::string device = "auto";
  std::string priority = "normal";
  double timeout_seconds = 0;
  bool detach = false;
  std::string request_id;
  bool json = false;

  absl::StatusOr<client::Client> Connect() const;
  // For what would be lost with a private daemon.
  absl::StatusOr<client::Client> ConnectToNamedServer() const;
  absl::StatusOr<client::Client> ConnectForWork() const {
    return detach ? ConnectToNamedServer() : Connect();
  }

  v1::Priority Priority() const {
    return priority == "low"    ? v1::PRIORITY_LOW
           : priority == "high" ? v1::PRIORITY_HIGH
                                : v1::PRIORITY_NORMAL;
  }

  // Fills in a workload's request with the device and the priority.
  template <typename Request>
  Request& Address(Request* request) const {
    request->set_device(device);
    request->set_priority(Priority());
    return *request;
  }

  // Runs work and prints its response, or submits it and prints the job's name. `output` is where
  // the response's file goes, if not to standard output.
  absl::Status Perform(v1::Work work, const std::string& output = "") const;
  absl::Status Perform(const client::Client& client, v1::Work work,
                       const std::string& output = "") const;
};

}  // namespace quern::cli
