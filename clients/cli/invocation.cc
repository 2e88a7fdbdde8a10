#include "clients/cli/invocation.h"

#include <iostream>

#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/printing.h"
#include "clients/cli/progress_bar.h"

namespace quern::cli {
namespace {

// Opening a driver takes a while, so a private daemon opens only those that are needed.
client::LocalDaemon::Options LocalOptionsFor(const std::string& devices) {
  std::string backends = "--backends=cpu";
  for (const std::string_view name : absl::StrSplit(devices, ',')) {
    const std::string backend(name.substr(0, name.find(':')));
    if (backend != "cpu" && backend != "cuda" && backend != "opencl") return {};
    backends += "," + backend;
  }
  return {.flags = {backends}};
}

absl::Status CheckOutput(const v1::Work& work, const std::string& output) {
  if (output.empty()) return absl::OkStatus();
  // A recalculated workbook keeps all that its input had.
  if (work.has_recalculate()) AllowOverwriting(output);
  return CheckNotAnInput(output);
}

}  // namespace

absl::StatusOr<client::Client> Invocation::Connect() const {
  ASSIGN_OR_RETURN(client::Client client, server.empty()
                                              ? client::Client::StartLocal(LocalOptionsFor(device))
                                              : client::Client::Connect(*this));
  // A person wants to hear at once that the daemon is down or busy, and `load` counts refusals.
  client = client.WithRetriesFor(absl::ZeroDuration());
  return timeout_seconds > 0 ? client.WithTimeout(absl::Seconds(timeout_seconds)) : client;
}

absl::StatusOr<client::Client> Invocation::ConnectToNamedServer() const {
  if (!server.empty()) return Connect();
  return absl::FailedPreconditionError(
      "jobs need a daemon that stays: start `quernd --state-dir DIR`, and name it with --server or "
      "QUERN_SERVER");
}

absl::Status Invocation::RunWork(v1::Work work, const std::string& output) const {
  ASSIGN_OR_RETURN(const client::Client client, ConnectForWork());
  return RunWork(client, std::move(work), output);
}

absl::Status Invocation::RunWork(const client::Client& client, v1::Work work,
                                 const std::string& output) const {
  RETURN_IF_ERROR(CheckOutput(work, output));
  if (detach) {
    ASSIGN_OR_RETURN(const client::Operation job, client.SubmitJob(std::move(work), request_id));
    if (!output.empty()) {
      std::cerr << "quern: to write the file, run: quern jobs wait " << job.name() << " -o "
                << output << "\n";
    }
    return json ? PrintJson(job) : WriteFile("-", job.name() + "\n");
  }
  ASSIGN_OR_RETURN(const client::AnyResponse response,
                   ProgressBar::IsVisible() ? client.Run(std::move(work), ProgressBar())
                                            : client.Run(std::move(work)));
  return PrintResponse(*response, json, output);
}

}  // namespace quern::cli
