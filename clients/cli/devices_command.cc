// `quern devices`: lists the daemon's devices.

#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"

namespace quern::cli {
namespace {

absl::Status ListDevices(Invocation invocation) {
  invocation.device = "auto";
  ASSIGN_OR_RETURN(const client::Client client, invocation.Connect());
  ASSIGN_OR_RETURN(const v1::ListDevicesResponse response, client.ListDevices());
  if (invocation.json) return PrintJson(response);
  for (const v1::Device& device : response.devices()) {
    const std::string& twin = device.same_card_as();
    PrintField(device.id(),
               absl::StrFormat("%s, %d compute units, %s (%s)%s", device.name(),
                               device.compute_units(), FormatBytes(device.memory_bytes()),
                               device.runtime(), twin.empty() ? "" : "; the same card as " + twin));
  }
  for (const v1::UnavailableDevice& absent : response.unavailable()) {
    PrintField(absent.id(), "unavailable: " + absent.reason());
  }
  return absl::OkStatus();
}

}  // namespace

Command AddDevicesCommand(CLI::App& app) {
  return {app.add_subcommand("devices", "List the devices, and why any cannot be used"),
          ListDevices};
}

}  // namespace quern::cli
