#include "clients/cli/usage_command.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/status_macros.h"

namespace quern::cli {
namespace {

absl::Status ShowUsage(const Invocation& invocation) {
  ASSIGN_OR_RETURN(const client::Client client, invocation.ConnectToNamedServer());
  ASSIGN_OR_RETURN(const v1::ListUsageResponse response, client.ListUsage());
  PrintWarnings(response);
  if (invocation.json) return PrintJson(response);

  absl::PrintF("You are %s%s.\n\n", response.identity().empty() ? "anonymous" : response.identity(),
               response.administrator() ? ", an administrator" : "");
  int width = 8;
  for (const v1::Usage& usage : response.usage())
    width = std::max<int>(width, usage.identity().size());
  constexpr std::string_view kRow = "%-*s%7s%9s%13s%13s%9s%8s%9s%7s%13s%13s\n";
  absl::PrintF(kRow, width, "IDENTITY", "CALLS", "ENDED", "HOST MEMORY", "GPU MEMORY", "HANDLES",
               "QUEUED", "RUNNING", "DONE", "STORED", "DEVICE TIME");
  for (const v1::Usage& usage : response.usage()) {
    const double seconds =
        usage.device_duration().seconds() + usage.device_duration().nanos() / 1e9;
    absl::PrintF(kRow, width, usage.identity().empty() ? "-" : usage.identity(),
                 absl::StrCat(usage.active_call_count()), absl::StrCat(usage.finished_call_count()),
                 FormatBytes(usage.host_memory_bytes()), FormatBytes(usage.device_memory_bytes()),
                 absl::StrCat(usage.handle_count()), absl::StrCat(usage.queued_job_count()),
                 absl::StrCat(usage.running_job_count()), absl::StrCat(usage.done_job_count()),
                 FormatBytes(usage.stored_bytes()), absl::StrFormat("%.1f s", seconds));
  }
  return absl::OkStatus();
}

}  // namespace

Command AddUsageCommand(CLI::App& app) {
  return {app.add_subcommand("usage", "Who you are to the daemon, and what you are using"),
          ShowUsage};
}

}  // namespace quern::cli
