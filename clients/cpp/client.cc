#include "clients/cpp/client.h"

#include <mutex>
#include <queue>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "clients/cpp/call.h"
#include "clients/cpp/request_response_stream.h"

namespace quern::client {
namespace {

// The uploaded files of each batch of a stream, which must last until the batch is answered.
class UploadsInFlight {
 public:
  void Add(std::vector<Handle> files) {
    const std::scoped_lock lock(mutex_);
    batches_.push(std::move(files));
  }

  // The caller frees them, so that the sender does not wait for that.
  std::vector<Handle> TakeOldest() {
    const std::scoped_lock lock(mutex_);
    if (batches_.empty()) return {};
    std::vector<Handle> files = std::move(batches_.front());
    batches_.pop();
    return files;
  }

 private:
  std::mutex mutex_;
  std::queue<std::vector<Handle>> batches_;
};

}  // namespace

absl::StatusOr<Client> Client::Connect(const ConnectOptions& options) {
  ASSIGN_OR_RETURN(const Credentials credentials, Credentials::Read(options));
  auto connection = std::make_shared<Connection>(
      options.server.empty() ? "localhost:7440" : options.server, credentials, options.round_robin);
  RETURN_IF_ERROR(connection->token_error);
  return Client(std::move(connection));
}

Client Client::Connect(const std::string& address, const Credentials& credentials) {
  return Client(std::make_shared<Connection>(address, credentials, /*round_robin=*/false));
}

absl::StatusOr<Client> Client::StartLocal(const LocalDaemon::Options& options) {
  ASSIGN_OR_RETURN(std::unique_ptr<LocalDaemon> daemon, LocalDaemon::Start(options));
  Client client = Connect(daemon->address());
  RETURN_IF_ERROR(client.Ping());
  RETURN_IF_ERROR(client.connection_->ConnectLanes());
  daemon->RemoveSocket();
  client.connection_->daemon = std::move(daemon);
  return client;
}

Client Client::WithTimeout(absl::Duration timeout) const {
  Client copy = *this;
  copy.timeout_ = timeout;
  copy.deadline_ = absl::InfiniteFuture();
  return copy;
}

Client Client::WithRetriesFor(absl::Duration retry_period) const {
  Client copy = *this;
  copy.retry_period_ = retry_period;
  return copy;
}

Client Client::WithClockStarted() const {
  Client copy = *this;
  copy.deadline_ = Deadline();
  return copy;
}

absl::Time Client::Deadline() const { return std::min(deadline_, absl::Now() + timeout_); }

absl::Status Client::Invoke(const Message& request, Message& response) const {
  const google::protobuf::MethodDescriptor& method = *FindMethod(*request.GetDescriptor());
  const std::string path = absl::StrCat("/", method.service()->full_name(), "/", method.name());
  return Call(*this).Retry(request, [&](Context& context) {
    // gRPC's generic stub has no blocking call, so this thread waits on a queue of its own.
    grpc::CompletionQueue queue;
    grpc::Status status;
    const auto call = connection_->generic.PrepareUnaryCall(&context, path, request, &queue);
    call->StartCall();
    call->Finish(&response, &status, &status);
    void* tag = nullptr;
    bool is_ok = false;
    queue.Next(&tag, &is_ok);
    return FromGrpc(status);
  });
}

absl::Status Client::InvokeWithFiles(Message& request, Message& response) const {
  const Client timed = WithClockStarted();
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, timed.UploadLargeFiles(request));
  RETURN_IF_ERROR(timed.Invoke(request, response));
  return timed.DownloadResultFiles(response);
}

absl::StatusOr<grpc::health::v1::HealthCheckResponse> Client::CheckHealth() const {
  return Call(*this).Unary(connection_->health, &grpc::health::v1::Health::Stub::Check, {});
}

absl::StatusOr<v1::ListDevicesResponse> Client::ListDevices() const {
  return Call(*this).Unary(connection_->devices, &v1::DeviceService::Stub::ListDevices, {});
}

absl::StatusOr<v1::ListUsageResponse> Client::ListUsage() const {
  return Call(*this).Unary(connection_->devices, &v1::DeviceService::Stub::ListUsage, {});
}

absl::StatusOr<v1::PingResponse> Client::Ping(const v1::PingRequest& request) const {
  return Call(*this).Unary(connection_->devices, &v1::DeviceService::Stub::Ping, request);
}

absl::Status Client::Ping(const std::string& payload) const {
  v1::PingRequest request;
  request.set_payload(payload);
  return Ping(request).status();
}

absl::AnyInvocable<absl::Status(const std::string&)> Client::OpenPingStream() const {
  using Stream = RequestResponseStream<v1::StreamPingsRequest, v1::StreamPingsResponse>;
  return [stream = std::make_unique<Stream>(*this, connection_->devices,
                                            &v1::DeviceService::Stub::StreamPings)](
             const std::string& payload) {
    v1::StreamPingsRequest request;
    request.set_payload(payload);
    return stream->RoundTrip(request).status();
  };
}

absl::Status Client::StreamLikelihoods(
    absl::FunctionRef<std::optional<v1::ComputeLikelihoodRequest>()> next,
    absl::FunctionRef<absl::Status(absl::StatusOr<v1::ComputeLikelihoodResponse>)> receive) const {
  RETURN_IF_ERROR(connection_->token_error);
  const Client timed = WithClockStarted();
  UploadsInFlight uploads;
  Context context(timed);
  const auto stream = connection_->likelihood.StreamLikelihoods(&context);
  const auto send_all = [&]() -> absl::Status {
    v1::StreamLikelihoodsRequest message;
    while (std::optional<v1::ComputeLikelihoodRequest> batch = next()) {
      ASSIGN_OR_RETURN(std::vector<Handle> files, timed.UploadLargeFiles(*batch));
      uploads.Add(std::move(files));
      *message.mutable_batch() = *std::move(batch);
      if (!stream->Write(message)) break;
    }
    return absl::OkStatus();
  };
  absl::Status sending;
  std::jthread sender([&] {
    sending = send_all();
    stream->WritesDone();
  });
  // Frees a sender that is waiting to write, also if `receive` throws.
  absl::Cleanup cancel = [&] { context.TryCancel(); };
  absl::Status status;
  for (v1::StreamLikelihoodsResponse message; status.ok() && stream->Read(&message);) {
    uploads.TakeOldest();
    status = message.has_error() ? receive(FromProto(message.error()))
                                 : receive(std::move(*message.mutable_batch()));
  }
  status.ok() ? std::move(cancel).Cancel() : std::move(cancel).Invoke();
  sender.join();
  status.Update(FromGrpc(stream->Finish()));
  status.Update(sending);
  return status;
}

LikelihoodStream Client::OpenLikelihoodStream() const {
  using Stream = RequestResponseStream<v1::StreamLikelihoodsRequest, v1::StreamLikelihoodsResponse>;
  return [client = *this,
          stream = std::make_unique<Stream>(*this, connection_->likelihood,
                                            &v1::LikelihoodService::Stub::StreamLikelihoods)](
             v1::ComputeLikelihoodRequest batch) -> absl::StatusOr<v1::ComputeLikelihoodResponse> {
    ASSIGN_OR_RETURN(const std::vector<Handle> uploads, client.UploadLargeFiles(batch));
    v1::StreamLikelihoodsRequest request;
    *request.mutable_batch() = std::move(batch);
    ASSIGN_OR_RETURN(v1::StreamLikelihoodsResponse response, stream->RoundTrip(request));
    RETURN_IF_ERROR(FromProto(response.error()));
    return std::move(*response.mutable_batch());
  };
}

absl::StatusOr<v1::StepResponse> Client::StreamSteps(
    v1::StepRequest request, absl::FunctionRef<absl::Status(v1::LifeSample)> receive) const {
  v1::StreamStepsRequest wrapped;
  *wrapped.mutable_step() = std::move(request);
  const Client timed = WithClockStarted();
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, timed.UploadLargeFiles(wrapped));
  v1::StepResponse end;
  const auto dispatch = [&](v1::StreamStepsResponse& message) {
    if (message.has_end()) end = std::move(*message.mutable_end());
    if (!message.has_sample()) return absl::OkStatus();
    RETURN_IF_ERROR(timed.DownloadResultFiles(*message.mutable_sample()));
    return receive(std::move(*message.mutable_sample()));
  };
  RETURN_IF_ERROR(Call(timed).Stream(connection_->life, &v1::LifeService::Stub::StreamSteps,
                                     wrapped, dispatch));
  return end;
}

absl::Status Client::StreamRecords(
    const v1::StreamRecordsRequest& request,
    absl::FunctionRef<absl::Status(const v1::StreamRecordsResponse&)> receive) const {
  return Call(*this).Stream(connection_->collatz, &v1::CollatzService::Stub::StreamRecords, request,
                            receive);
}

}  // namespace quern::client
