#include "clients/cpp/client.h"

#include <mutex>
#include <queue>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "clients/cpp/call.h"
#include "clients/cpp/conversation.h"

namespace quern::client {
namespace {

// The files that went ahead of each batch of a stream, which must last until it is answered.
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
  RETURN_IF_ERROR(connection->refusal);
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

Client Client::WithRetriesFor(absl::Duration patience) const {
  Client copy = *this;
  copy.patience_ = patience;
  return copy;
}

Client Client::WithClockStarted() const {
  Client copy = *this;
  copy.deadline_ = Deadline();
  return copy;
}

absl::Time Client::Deadline() const { return std::min(deadline_, absl::Now() + timeout_); }

template <typename Response, typename Stub, typename Method, typename Request>
absl::StatusOr<Response> Client::CallWithFiles(Stub& stub, Method method, Request& request) const {
  const Client timed = WithClockStarted();
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, timed.SendFilesAhead(request));
  ASSIGN_OR_RETURN(Response response, Call(timed).Unary(stub, method, request));
  RETURN_IF_ERROR(timed.CollectFiles(response));
  return response;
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
  using Stream = Conversation<v1::StreamPingsRequest, v1::StreamPingsResponse>;
  return [stream = std::make_unique<Stream>(*this, connection_->devices,
                                            &v1::DeviceService::Stub::StreamPings)](
             const std::string& payload) {
    v1::StreamPingsRequest request;
    request.set_payload(payload);
    return stream->Ask(request).status();
  };
}

absl::StatusOr<v1::CreateAlignmentResponse> Client::CreateAlignment(
    v1::CreateAlignmentRequest request) const {
  return CallWithFiles<v1::CreateAlignmentResponse>(
      connection_->likelihood, &v1::LikelihoodService::Stub::CreateAlignment, request);
}

absl::StatusOr<v1::ComputeLikelihoodResponse> Client::ComputeLikelihood(
    v1::ComputeLikelihoodRequest request) const {
  return CallWithFiles<v1::ComputeLikelihoodResponse>(
      connection_->likelihood, &v1::LikelihoodService::Stub::ComputeLikelihood, request);
}

absl::Status Client::StreamLikelihoods(
    absl::FunctionRef<std::optional<v1::ComputeLikelihoodRequest>()> next,
    absl::FunctionRef<absl::Status(absl::StatusOr<v1::ComputeLikelihoodResponse>)> receive) const {
  RETURN_IF_ERROR(connection_->refusal);
  const Client timed = WithClockStarted();
  UploadsInFlight uploads;
  Context context(timed);
  const auto stream = connection_->likelihood.StreamLikelihoods(&context);
  const auto send_all = [&]() -> absl::Status {
    v1::StreamLikelihoodsRequest message;
    while (std::optional<v1::ComputeLikelihoodRequest> batch = next()) {
      ASSIGN_OR_RETURN(std::vector<Handle> files, timed.SendFilesAhead(*batch));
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
  using Stream = Conversation<v1::StreamLikelihoodsRequest, v1::StreamLikelihoodsResponse>;
  return [client = *this,
          stream = std::make_unique<Stream>(*this, connection_->likelihood,
                                            &v1::LikelihoodService::Stub::StreamLikelihoods)](
             v1::ComputeLikelihoodRequest batch) -> absl::StatusOr<v1::ComputeLikelihoodResponse> {
    ASSIGN_OR_RETURN(const std::vector<Handle> uploads, client.SendFilesAhead(batch));
    v1::StreamLikelihoodsRequest request;
    *request.mutable_batch() = std::move(batch);
    ASSIGN_OR_RETURN(v1::StreamLikelihoodsResponse response, stream->Ask(request));
    RETURN_IF_ERROR(FromProto(response.error()));
    return std::move(*response.mutable_batch());
  };
}

absl::StatusOr<v1::StepResponse> Client::Step(v1::StepRequest request) const {
  return CallWithFiles<v1::StepResponse>(connection_->life, &v1::LifeService::Stub::Step, request);
}

absl::StatusOr<v1::StepResponse> Client::StreamSteps(
    v1::StepRequest request, absl::FunctionRef<absl::Status(v1::LifeSample)> receive) const {
  v1::StreamStepsRequest wrapped;
  *wrapped.mutable_step() = std::move(request);
  const Client timed = WithClockStarted();
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, timed.SendFilesAhead(wrapped));
  v1::StepResponse end;
  const auto sort_out = [&](v1::StreamStepsResponse& message) {
    if (message.has_end()) end = std::move(*message.mutable_end());
    if (!message.has_sample()) return absl::OkStatus();
    RETURN_IF_ERROR(timed.CollectFiles(*message.mutable_sample()));
    return receive(std::move(*message.mutable_sample()));
  };
  RETURN_IF_ERROR(Call(timed).Stream(connection_->life, &v1::LifeService::Stub::StreamSteps,
                                     wrapped, sort_out));
  return end;
}

absl::StatusOr<v1::StepBatchResponse> Client::StepBatch(v1::StepBatchRequest request) const {
  return CallWithFiles<v1::StepBatchResponse>(connection_->life, &v1::LifeService::Stub::StepBatch,
                                              request);
}

absl::StatusOr<v1::VerifyResponse> Client::Verify(const v1::VerifyRequest& request) const {
  return Call(*this).Unary(connection_->collatz, &v1::CollatzService::Stub::Verify, request);
}

absl::StatusOr<v1::ExplainResponse> Client::Explain(const v1::ExplainRequest& request) const {
  return Call(*this).Unary(connection_->collatz, &v1::CollatzService::Stub::Explain, request);
}

absl::StatusOr<v1::ScanResponse> Client::Scan(const v1::ScanRequest& request) const {
  return Call(*this).Unary(connection_->collatz, &v1::CollatzService::Stub::Scan, request);
}

absl::StatusOr<v1::MergeRangesResponse> Client::MergeRanges(
    const v1::MergeRangesRequest& request) const {
  return Call(*this).Unary(connection_->collatz, &v1::CollatzService::Stub::MergeRanges, request);
}

absl::StatusOr<v1::ComputeChecksumResponse> Client::ComputeChecksum(
    const v1::ComputeChecksumRequest& request) const {
  return Call(*this).Unary(connection_->collatz, &v1::CollatzService::Stub::ComputeChecksum,
                           request);
}

absl::StatusOr<v1::TraceTrajectoryResponse> Client::TraceTrajectory(
    v1::TraceTrajectoryRequest request) const {
  return CallWithFiles<v1::TraceTrajectoryResponse>(
      connection_->collatz, &v1::CollatzService::Stub::TraceTrajectory, request);
}

absl::StatusOr<v1::CountSurvivorsResponse> Client::CountSurvivors(
    const v1::CountSurvivorsRequest& request) const {
  return Call(*this).Unary(connection_->collatz, &v1::CollatzService::Stub::CountSurvivors,
                           request);
}

absl::Status Client::StreamRecords(
    const v1::StreamRecordsRequest& request,
    absl::FunctionRef<absl::Status(const v1::StreamRecordsResponse&)> receive) const {
  return Call(*this).Stream(connection_->collatz, &v1::CollatzService::Stub::StreamRecords, request,
                            receive);
}

absl::StatusOr<v1::RunStepsResponse> Client::RunSteps(const v1::RunStepsRequest& request) const {
  return Call(*this).Unary(connection_->arrays, &v1::ArrayService::Stub::RunSteps, request);
}

absl::StatusOr<v1::EvaluateResponse> Client::Evaluate(v1::EvaluateRequest request) const {
  return CallWithFiles<v1::EvaluateResponse>(connection_->formula,
                                             &v1::FormulaService::Stub::Evaluate, request);
}

absl::StatusOr<v1::RecalculateResponse> Client::Recalculate(v1::RecalculateRequest request) const {
  return CallWithFiles<v1::RecalculateResponse>(connection_->formula,
                                                &v1::FormulaService::Stub::Recalculate, request);
}

absl::StatusOr<v1::ListFunctionsResponse> Client::ListFunctions() const {
  return Call(*this).Unary(connection_->formula, &v1::FormulaService::Stub::ListFunctions, {});
}

}  // namespace quern::client
