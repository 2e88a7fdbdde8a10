// The options that every command takes, and how a command connects and runs its work.

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "clients/cpp/client.h"

namespace quern::cli {

// An empty `server` means a private daemon.
struct Invocation : client::ConnectOptions {
  std::string device = "auto";
  std::string priority = "normal";
  double timeout_seconds = 0;
  bool detach = false;
  std::string request_id;
  bool json = false;

  absl::StatusOr<client::Client> Connect() const;
  // Refuses to start a private daemon, with which a job would be lost.
  absl::StatusOr<client::Client> ConnectToNamedServer() const;
  absl::StatusOr<client::Client> ConnectForWork() const {
    return detach ? ConnectToNamedServer() : Connect();
  }

  v1::Priority Priority() const {
    return priority == "low"    ? v1::PRIORITY_LOW
           : priority == "high" ? v1::PRIORITY_HIGH
                                : v1::PRIORITY_NORMAL;
  }

  template <typename Request>
  Request& SetDeviceAndPriority(Request* request) const {
    request->set_device(device);
    request->set_priority(Priority());
    return *request;
  }

  // Runs work and prints its response, or submits it and prints the job's name. `output` is where
  // the response's file goes, if not to standard output.
  absl::Status RunWork(v1::Work work, const std::string& output = "") const;
  absl::Status RunWork(const client::Client& client, v1::Work work,
                       const std::string& output = "") const;
};

}  // namespace quern::cli
