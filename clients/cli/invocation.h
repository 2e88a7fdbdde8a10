#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "clients/cpp/client.h"

namespace quern::cli {

// The options that every command takes.
struct Invocation {
  std::string server;  // Empty for a private daemon.
  std::string device = "auto";
  double timeout_seconds = 0;
  bool json = false;

  absl::StatusOr<client::Client> Connect() const;
};

// For both, "-" is the standard stream.
absl::StatusOr<std::string> ReadInput(const std::string& path);
absl::Status WriteOutput(const std::string& path, std::string_view bytes);

absl::Status PrintJson(const google::protobuf::Message& response);

// One line of a readable report.
void PrintField(std::string_view name, std::string_view value);
void PrintExecution(const v1::Execution& execution);

}  // namespace quern::cli
