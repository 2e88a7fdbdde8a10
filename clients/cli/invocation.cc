#include "clients/cli/invocation.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/printing.h"
#include "clients/cli/progress_bar.h"

namespace quern::cli {
namespace {

absl::StatusOr<std::string> ReadIfNamed(const std::string& path) {
  return path.empty() ? "" : ReadFile(path);
}

absl::StatusOr<client::Credentials> ReadCredentials(const Invocation& invocation) {
  client::Credentials credentials{.use_tls = invocation.tls};
  ASSIGN_OR_RETURN(credentials.authorities, ReadIfNamed(invocation.tls_ca));
  ASSIGN_OR_RETURN(credentials.certificate, ReadIfNamed(invocation.tls_cert));
  ASSIGN_OR_RETURN(credentials.key, ReadIfNamed(invocation.tls_key));
  // There is no flag for the token itself, since other users can read a command line.
  std::string token(absl::NullSafeStringView(std::getenv("QUERN_TOKEN")));
  if (!invocation.token_file.empty()) {
    ASSIGN_OR_RETURN(token, ReadFile(invocation.token_file));
  }
  credentials.token = absl::StripAsciiWhitespace(absl::StripPrefix(token, "\xEF\xBB\xBF"));
  if (!std::ranges::all_of(credentials.token, absl::ascii_isgraph)) {
    return InvalidInput("token", "it must be one word of printable ASCII, with no name before it");
  }
  return credentials;
}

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

}  // namespace

absl::StatusOr<client::Client> Invocation::Connect() const {
  ASSIGN_OR_RETURN(const client::Credentials credentials, ReadCredentials(*this));
  ASSIGN_OR_RETURN(const client::Client client,
                   server.empty() ? client::Client::StartLocal(LocalOptionsFor(device))
                                  : client::Client::Connect(server, credentials));
  return timeout_seconds > 0 ? client.WithTimeout(absl::Seconds(timeout_seconds)) : client;
}

absl::StatusOr<client::Client> Invocation::ConnectToNamedServer() const {
  if (!server.empty()) return Connect();
  return absl::FailedPreconditionError(
      "jobs need a daemon that stays: start `quernd --state-dir DIR`, and name it with --server or "
      "QUERN_SERVER");
}

absl::Status Invocation::Perform(v1::Work work, const std::string& output) const {
  ASSIGN_OR_RETURN(const client::Client client, ConnectForWork());
  return Perform(client, std::move(work), output);
}

absl::Status Invocation::Perform(const client::Client& client, v1::Work work,
                                 const std::string& output) const {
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
