// `quern relay`, which makes libhmsbeagle's gRPC calls for it; see clients/beagle/frames.h.

#include <unistd.h>

#include <thread>

#include "absl/log/globals.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "clients/beagle/frames.h"
#include "clients/beagle/replies.h"
#include "clients/cli/commands.h"

namespace quern::cli {
namespace {

using beagle::Socket;

void SendError(const Invocation& invocation, const Socket& library, const absl::Status& status) {
  library.Send(status.raw_code(),
               absl::StrCat(absl::IsUnavailable(status) ? "no answer from " : "refused by ",
                            invocation.server.empty() ? "the private daemon" : invocation.server,
                            ": ", absl::StrReplaceAll(status.message(), {{"\n", " "}})));
}

bool SendReply(const Socket& library, const v1::ListDevicesResponse& response) {
  std::vector<beagle::DeviceSummary> devices;
  for (const v1::Device& device : response.devices()) {
    devices.push_back({.id = device.id(),
                       .name = device.name(),
                       .runtime = device.runtime(),
                       .same_card_as = device.same_card_as(),
                       .memory_bytes = device.memory_bytes(),
                       .accelerator = device.accelerator()});
  }
  return library.Send(0, beagle::Encode(devices));
}

beagle::Sum SumOf(const v1::SessionAnswer::Sum& sum) {
  return {sum.log_likelihood(), sum.first_derivative(), sum.second_derivative()};
}

bool SendReply(const Socket& library, const v1::RunSessionResponse& response) {
  // Whatever the daemon's code, a refused command is to BEAGLE an argument that is out of range.
  if (response.has_error()) {
    return library.Send(static_cast<int>(absl::StatusCode::kInvalidArgument),
                        response.error().message());
  }
  beagle::SessionReply reply{.device = response.execution().device()};
  for (const v1::SessionAnswer& answer : response.answers()) {
    beagle::Answer& copy = reply.answers.emplace_back();
    const double* const values = answer.values().data();
    copy.values.assign(values, values + answer.values_size());
    copy.total = SumOf(answer.total());
    for (const auto& sum : answer.partitions()) copy.partitions.push_back(SumOf(sum));
  }
  return library.Send(0, beagle::Encode(reply));
}

// Returns whether the library got a reply, and so may go on.
template <typename Response>
bool Reply(const Invocation& invocation, const Socket& library,
           const absl::StatusOr<Response>& response) {
  if (response.ok()) return SendReply(library, *response);
  SendError(invocation, library, response.status());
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
    library.SetSpinningFor(response->execution().device());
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
