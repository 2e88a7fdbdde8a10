// The half of libhmsbeagle that uses gRPC; see clients/beagle/frames.h.

#include <unistd.h>

#include <thread>

#include "absl/log/globals.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "clients/beagle/frames.h"
#include "clients/cli/commands.h"

namespace quern::cli {
namespace {

using beagle::Socket;

template <typename Response>
bool Reply(const Invocation& invocation, const Socket& library,
           const absl::StatusOr<Response>& response) {
  if (response.ok()) return library.Send(0, response->SerializeAsString());
  const absl::Status& status = response.status();
  library.Send(status.raw_code(),
               absl::StrCat(absl::IsUnavailable(status) ? "no answer from " : "refused by ",
                            invocation.server.empty() ? "the private daemon" : invocation.server,
                            ": ", absl::StrReplaceAll(status.message(), {{"\n", " "}})));
  return false;
}

void RelaySession(const Invocation& invocation, const client::Client& client, Socket library) {
  client::LikelihoodSession session = client.OpenLikelihoodSession();
  v1::RunSessionRequest request;
  while (const std::optional<beagle::Frame> frame = library.Receive()) {
    if (!request.ParseFromString(frame->bytes)) return;
    if (request.has_setup()) request.mutable_setup()->set_priority(invocation.Priority());
    const absl::StatusOr<v1::RunSessionResponse> response = session(request);
    if (!Reply(invocation, library, response)) return;
    library.ExpectPaceOf(response->execution().device());
  }
}

absl::Status Relay(const Invocation& invocation) {
  // The library tells the user what went wrong, once.
  absl::SetStderrThreshold(absl::LogSeverity::kFatal);
  const Socket library(STDIN_FILENO);
  const absl::StatusOr<client::Client> client = invocation.Connect();
  if (!client.ok()) {
    library.Send(client.status().raw_code(), client.status().message());
  } else if (Reply(invocation, library, client->ListDevices())) {
    while (std::optional<Socket> socket = library.ReceiveSocket()) {
      std::thread(RelaySession, std::cref(invocation), *client, *std::move(socket)).detach();
    }
  }
  // The program has gone, so nothing is worth waiting for. Closing the connection frees the rest.
  _exit(0);
}

}  // namespace

Command AddRelayCommand(CLI::App& app) { return {app.add_subcommand("relay")->group(""), Relay}; }

}  // namespace quern::cli
