#include "clients/cli/invocation.h"

#include <array>
#include <cerrno>
#include <cstdio>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "google/protobuf/json/json.h"

namespace quern::cli {
namespace {

std::string FormatDuration(const google::protobuf::Duration& duration) {
  const double seconds = duration.seconds() + duration.nanos() * 1e-9;
  return seconds < 1 ? absl::StrFormat("%.2f ms", seconds * 1e3)
                     : absl::StrFormat("%.2f s", seconds);
}

}  // namespace

absl::StatusOr<client::Client> Invocation::Connect() const {
  // Opening a driver takes a while, so a private daemon opens only the one that is needed.
  client::LocalDaemon::Options options;
  for (const std::string backend : {"cpu", "cuda", "opencl"}) {
    if (device.starts_with(backend)) options.flags = {"--backends=" + backend};
  }
  ASSIGN_OR_RETURN(const client::Client client, server.empty() ? client::Client::StartLocal(options)
                                                               : client::Client::Connect(server));
  return timeout_seconds > 0 ? client.WithTimeout(absl::Seconds(timeout_seconds)) : client;
}

absl::StatusOr<std::string> ReadInput(const std::string& path) {
  std::FILE* file = path == "-" ? stdin : std::fopen(path.c_str(), "rb");
  if (file == nullptr) return absl::ErrnoToStatus(errno, "cannot read " + path);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (std::feof(file) == 0 && std::ferror(file) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file));
  }
  const absl::Status status =
      absl::ErrnoToStatus(std::ferror(file) != 0 ? errno : 0, "cannot read " + path);
  if (file != stdin) std::fclose(file);
  RETURN_IF_ERROR(status);
  return bytes;
}

absl::Status WriteOutput(const std::string& path, std::string_view bytes) {
  std::FILE* file = path == "-" ? stdout : std::fopen(path.c_str(), "wb");
  if (file == nullptr) return absl::ErrnoToStatus(errno, "cannot write " + path);
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  const bool closed = (file == stdout ? std::fflush(file) : std::fclose(file)) == 0;
  return absl::ErrnoToStatus(written && closed ? 0 : errno, "cannot write " + path);
}

absl::Status PrintJson(const google::protobuf::Message& response) {
  google::protobuf::json::PrintOptions options;
  options.add_whitespace = true;
  options.always_print_fields_with_no_presence = true;
  options.preserve_proto_field_names = true;
  std::string json;
  RETURN_IF_ERROR(google::protobuf::json::MessageToJsonString(response, &json, options));
  return WriteOutput("-", json);
}

void PrintField(std::string_view name, std::string_view value) {
  absl::PrintF("%-16s%s\n", name, value);
}

void PrintExecution(const v1::Execution& execution) {
  PrintField("device",
             absl::StrFormat("%s (queued %s, compiling %s, computing %s)", execution.device(),
                             FormatDuration(execution.queue_duration()),
                             FormatDuration(execution.compile_duration()),
                             FormatDuration(execution.compute_duration())));
}

}  // namespace quern::cli
