#include "clients/cpp/connection.h"

#include <climits>

#include "absl/time/clock.h"
#include "base/errors.h"
#include "google/rpc/error_details.pb.h"

namespace quern::client {
namespace {

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const Credentials& credentials, size_t lane = 0) {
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
  const bool uses_tls =
      credentials.use_tls || !credentials.authorities.empty() || !credentials.certificate.empty();
  return grpc::CreateCustomChannel(
      address,
      uses_tls ? grpc::SslCredentials(
                     {credentials.authorities, credentials.key, credentials.certificate})
               : grpc::InsecureChannelCredentials(),
      arguments);
}

}  // namespace

absl::Status FromProto(const google::rpc::Status& status) {
  absl::Status result(static_cast<absl::StatusCode>(status.code()), status.message());
  for (const google::protobuf::Any& detail : status.details()) {
    if (google::rpc::ErrorInfo info; detail.UnpackTo(&info)) {
      result = WithReason(result, info.reason());
    } else if (google::rpc::RetryInfo retry; detail.UnpackTo(&retry)) {
      result = WithRetryDelay(result, absl::Seconds(retry.retry_delay().seconds()) +
                                          absl::Nanoseconds(retry.retry_delay().nanos()));
    }
  }
  return result;
}

absl::Status FromGrpc(const grpc::Status& status) {
  if (status.ok()) return absl::OkStatus();
  google::rpc::Status details;
  if (!details.ParseFromString(status.error_details())) details.Clear();
  details.set_code(status.error_code());
  details.set_message(status.error_message());
  return FromProto(details);
}

Client::Connection::Connection(const std::string& address, const Credentials& credentials)
    : address(address),
      credentials(credentials),
      authorization(credentials.token.empty() ? "" : "Bearer " + credentials.token),
      channel(OpenChannel(address, credentials)) {}

v1::DataService::Stub& Client::Connection::DataLane(size_t lane) {
  if (lane == 0 || daemon != nullptr) return data;  // A private daemon's socket is gone by now.
  const absl::MutexLock lock(lanes_mutex);
  if (!lanes.contains(lane)) lanes.emplace(lane, OpenChannel(address, credentials, lane));
  return lanes.at(lane);
}

Client::Context::Context(const Client& client) {
  if (client.timeout_ != absl::InfiniteDuration()) {
    set_deadline(absl::ToChronoTime(absl::Now() + client.timeout_));
  }
  const std::string& authorization = client.connection_->authorization;
  if (!authorization.empty()) AddMetadata("authorization", authorization);
}

}  // namespace quern::client
