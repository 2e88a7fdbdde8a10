#include "clients/cpp/connection.h"

#include <climits>

#include "base/errors.h"
#include "base/parallel_transfer.h"
#include "clients/cpp/local_target.h"

namespace quern::client {
namespace {

bool UsesTls(const Credentials& credentials) {
  return credentials.use_tls || !credentials.authorities.empty() ||
         !credentials.certificate.empty();
}

absl::Status CheckTokenIsSafe(const std::string& address, const Credentials& credentials) {
  if (credentials.token.empty() || UsesTls(credentials) || credentials.allow_cleartext_token ||
      IsLocalTarget(address)) {
    return absl::OkStatus();
  }
  return InvalidInput(
      "token",
      absl::StrCat(
          "it would travel in clear text to ", Quote(address),
          ", which is not loopback; use TLS (QUERN_TLS=1 or QUERN_TLS_CA), or on a network "
          "that you trust set QUERN_ALLOW_CLEARTEXT_TOKEN=1 (--allow-cleartext-token)"));
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const Credentials& credentials, bool round_robin,
                                           size_t lane = 0) {
  // Without credentials, gRPC gives a channel that never connects.
  if (!CheckTokenIsSafe(address, credentials).ok()) return grpc::CreateChannel(address, nullptr);
  grpc::ChannelArguments arguments;
  arguments.SetInt("quern.lane", lane);  // Channels that differ in nothing share a connection.
  arguments.SetMaxReceiveMessageSize(-1);
  // A private daemon's socket is gone once it is connected, so the connection must stay.
  arguments.SetInt(GRPC_ARG_CLIENT_IDLE_TIMEOUT_MS, INT_MAX);
  // A call to a daemon that has frozen, or whose machine has gone, ends within 40 seconds.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 30'000);
  arguments.SetInt("grpc.http2.ping_timeout_ms", 30'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A daemon that restarts is found again soon.
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  if (round_robin) arguments.SetLoadBalancingPolicyName("round_robin");
  if (IsLocalTarget(address)) {
    // gRPC would send even these calls to the environment's proxy.
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetString(GRPC_ARG_ADDRESS_HTTP_PROXY_ENABLED_ADDRESSES, "");
  }
  return grpc::CreateCustomChannel(
      address,
      UsesTls(credentials) ? grpc::SslCredentials({credentials.authorities, credentials.key,
                                                   credentials.certificate})
                           : grpc::InsecureChannelCredentials(),
      arguments);
}

}  // namespace

absl::Status FromGrpc(const grpc::Status& status) {
  if (status.ok()) return absl::OkStatus();
  google::rpc::Status details;
  if (!details.ParseFromString(status.error_details())) details.Clear();
  details.set_code(status.error_code());
  details.set_message(status.error_message());
  return FromProto(details);
}

Client::Connection::Connection(const std::string& address, const Credentials& credentials,
                               bool round_robin)
    : address(address),
      credentials(credentials),
      round_robin(round_robin),
      token_error(CheckTokenIsSafe(address, credentials)),
      authorization(credentials.token.empty() ? "" : "Bearer " + credentials.token),
      channel(OpenChannel(address, credentials, round_robin)) {}

v1::DataService::Stub& Client::Connection::DataLane(size_t lane) {
  if (lane == 0) return data;
  const std::scoped_lock lock(lanes_mutex);
  if (!lanes.contains(lane)) {
    lanes.emplace(lane, OpenChannel(address, credentials, round_robin, lane));
  }
  return lanes.at(lane);
}

absl::Status Client::Connection::ConnectLanes() {
  const auto deadline = absl::ToChronoTime(absl::Now() + absl::Minutes(1));
  const std::scoped_lock lock(lanes_mutex);
  for (size_t lane = 1; lane < kMaxTransferThreads; ++lane) {
    const auto opened = OpenChannel(address, credentials, round_robin, lane);
    if (!opened->WaitForConnected(deadline))
      return absl::UnavailableError("cannot connect to " + address);
    lanes.emplace(lane, opened);
  }
  return absl::OkStatus();
}

Client::Context::Context(const Client& client) {
  if (const absl::Time time = client.Deadline(); time != absl::InfiniteFuture()) {
    set_deadline(absl::ToChronoTime(time));
  }
  const std::string& authorization = client.connection_->authorization;
  if (!authorization.empty()) AddMetadata("authorization", authorization);
}

}  // namespace quern::client
