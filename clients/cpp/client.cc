#include "clients/cpp/client.h"

#include <thread>

#include "clients/cpp/connection.h"

namespace quern::client {

Client Client::Connect(const std::string& address, const Credentials& credentials) {
  return Client(std::make_shared<Connection>(address, credentials));
}

absl::StatusOr<Client> Client::StartLocal(const LocalDaemon::Options& options) {
  ASSIGN_OR_RETURN(std::unique_ptr<LocalDaemon> daemon, LocalDaemon::Start(options));
  Client client = Connect(daemon->address());
  RETURN_IF_ERROR(client.Ping());
  daemon->RemoveSocket();
  client.connection_->daemon = std::move(daemon);
  return client;
}

Client Client::WithTimeout(absl::Duration timeout) const {
  Client copy = *this;
  copy.timeout_ = timeout;
  return copy;
}

template <typename Response, typename Stub, typename Method, typename Request>
absl::StatusOr<Response> Client::CallWithFiles(Stub& stub, Method method, Request& request) const {
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, SendFilesAhead(request));
  ASSIGN_OR_RETURN(Response response, Context(*this).Call(stub, method, request));
  RETURN_IF_ERROR(CollectFiles(response));
  return response;
}

absl::StatusOr<v1::ListDevicesResponse> Client::ListDevices() const {
  return Context(*this).Call(connection_->devices, &v1::DeviceService::Stub::ListDevices, {});
}

absl::Status Client::Ping(const std::string& payload) const {
  v1::PingRequest request;
  request.set_payload(payload);
  return Context(*this)
      .Call(connection_->devices, &v1::DeviceService::Stub::Ping, request)
      .status();
}

absl::AnyInvocable<absl::Status(const std::string&)> Client::OpenPingStream() const {
  struct Stream {
    explicit Stream(Client owner) : client(std::move(owner)) {}

    ~Stream() {
      if (!status.ok()) return;
      messages->WritesDone();
      messages->Finish();
    }

    Client client;
    Context context{client};
    std::unique_ptr<grpc::ClientReaderWriter<v1::StreamPingsRequest, v1::StreamPingsResponse>>
        messages = client.connection_->devices.StreamPings(&context);
    absl::Status status;
  };
  return [stream = std::make_unique<Stream>(*this)](const std::string& payload) {
    v1::StreamPingsRequest request;
    v1::StreamPingsResponse response;
    request.set_payload(payload);
    if (stream->status.ok() &&
        !(stream->messages->Write(request) && stream->messages->Read(&response))) {
      stream->status = FromGrpc(stream->messages->Finish());
      stream->status.Update(absl::UnavailableError("the daemon ended the stream"));
    }
    return stream->status;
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
  Context context(*this);
  const auto stream = connection_->likelihood.StreamLikelihoods(&context);
  std::jthread sender([&] {
    v1::StreamLikelihoodsRequest message;
    while (std::optional<v1::ComputeLikelihoodRequest> batch = next()) {
      *message.mutable_batch() = *std::move(batch);
      if (!stream->Write(message)) return;
    }
    stream->WritesDone();
  });
  absl::Status status;
  for (v1::StreamLikelihoodsResponse message; status.ok() && stream->Read(&message);) {
    status = message.has_error() ? receive(FromProto(message.error()))
                                 : receive(std::move(*message.mutable_batch()));
  }
  if (!status.ok()) context.TryCancel();
  sender.join();
  status.Update(FromGrpc(stream->Finish()));
  return status;
}

absl::StatusOr<v1::StepResponse> Client::Step(v1::StepRequest request) const {
  return CallWithFiles<v1::StepResponse>(connection_->life, &v1::LifeService::Stub::Step, request);
}

absl::StatusOr<v1::StepResponse> Client::StreamSteps(
    v1::StepRequest request, absl::FunctionRef<absl::Status(v1::LifeSample)> receive) const {
  v1::StreamStepsRequest wrapped;
  *wrapped.mutable_step() = std::move(request);
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, SendFilesAhead(wrapped));
  Context context(*this);
  const auto reader = connection_->life.StreamSteps(&context, wrapped);
  absl::Status status;
  v1::StepResponse end;
  for (v1::StreamStepsResponse message; status.ok() && reader->Read(&message);) {
    if (message.has_end()) end = std::move(*message.mutable_end());
    if (!message.has_sample()) continue;
    status = CollectFiles(*message.mutable_sample());
    if (status.ok()) status = receive(std::move(*message.mutable_sample()));
  }
  if (!status.ok()) context.TryCancel();
  status.Update(FromGrpc(reader->Finish()));
  RETURN_IF_ERROR(status);
  return end;
}

absl::StatusOr<v1::StepBatchResponse> Client::StepBatch(const v1::StepBatchRequest& request) const {
  return Context(*this).Call(connection_->life, &v1::LifeService::Stub::StepBatch, request);
}

absl::StatusOr<v1::VerifyResponse> Client::Verify(const v1::VerifyRequest& request) const {
  return Context(*this).Call(connection_->collatz, &v1::CollatzService::Stub::Verify, request);
}

absl::StatusOr<v1::ExplainResponse> Client::Explain(const v1::ExplainRequest& request) const {
  return Context(*this).Call(connection_->collatz, &v1::CollatzService::Stub::Explain, request);
}

absl::StatusOr<v1::ScanResponse> Client::Scan(const v1::ScanRequest& request) const {
  return Context(*this).Call(connection_->collatz, &v1::CollatzService::Stub::Scan, request);
}

absl::StatusOr<v1::MergeRangesResponse> Client::MergeRanges(
    const v1::MergeRangesRequest& request) const {
  return Context(*this).Call(connection_->collatz, &v1::CollatzService::Stub::MergeRanges, request);
}

absl::StatusOr<v1::ComputeChecksumResponse> Client::ComputeChecksum(
    const v1::ComputeChecksumRequest& request) const {
  return Context(*this).Call(connection_->collatz, &v1::CollatzService::Stub::ComputeChecksum,
                             request);
}

absl::StatusOr<v1::TraceTrajectoryResponse> Client::TraceTrajectory(
    v1::TraceTrajectoryRequest request) const {
  return CallWithFiles<v1::TraceTrajectoryResponse>(
      connection_->collatz, &v1::CollatzService::Stub::TraceTrajectory, request);
}

absl::StatusOr<v1::CountSurvivorsResponse> Client::CountSurvivors(
    const v1::CountSurvivorsRequest& request) const {
  return Context(*this).Call(connection_->collatz, &v1::CollatzService::Stub::CountSurvivors,
                             request);
}

absl::Status Client::StreamRecords(
    const v1::StreamRecordsRequest& request,
    absl::FunctionRef<absl::Status(const v1::StreamRecordsResponse&)> receive) const {
  Context context(*this);
  const auto reader = connection_->collatz.StreamRecords(&context, request);
  absl::Status status;
  for (v1::StreamRecordsResponse message; status.ok() && reader->Read(&message);) {
    status = receive(message);
  }
  if (!status.ok()) context.TryCancel();
  status.Update(FromGrpc(reader->Finish()));
  return status;
}

absl::StatusOr<v1::RunStepsResponse> Client::RunSteps(const v1::RunStepsRequest& request) const {
  return Context(*this).Call(connection_->arrays, &v1::ArrayService::Stub::RunSteps, request);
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
  return Context(*this).Call(connection_->formula, &v1::FormulaService::Stub::ListFunctions, {});
}

}  // namespace quern::client
