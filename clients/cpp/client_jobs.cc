// Client's calls for work of any kind, in the foreground or as jobs.

#include "base/crypto.h"
#include "base/errors.h"
#include "clients/cpp/call.h"

namespace quern::client {
namespace {

namespace longrunning = google::longrunning;
using Operations = longrunning::Operations::Stub;

template <typename Request>
Request Named(const std::string& name) {
  Request request;
  request.set_name(name);
  return request;
}

AnyResponse NewMessage(const google::protobuf::Descriptor* type) {
  return AnyResponse(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

}  // namespace

absl::StatusOr<AnyResponse> Client::Unpack(const google::protobuf::Any& packed) const {
  const std::string& url = packed.type_url();
  const auto* type = google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(
      url.substr(url.rfind('/') + 1));
  if (type == nullptr) return absl::UnimplementedError("this client does not know " + Quote(url));
  AnyResponse response = NewMessage(type);
  if (!packed.UnpackTo(response.get())) return absl::DataLossError("the response is damaged");
  RETURN_IF_ERROR(DownloadResultFiles(*response));
  return response;
}

absl::StatusOr<AnyResponse> Client::Run(v1::Work work) const {
  Message* request = MutableRequestOf(work);
  if (request == nullptr) return InvalidInput("request", "its work is empty");
  AnyResponse response = NewMessage(FindMethod(*request->GetDescriptor())->output_type());
  RETURN_IF_ERROR(InvokeWithFiles(*request, *response));
  return response;
}

absl::StatusOr<AnyResponse> Client::Run(v1::Work work, ProgressHandler on_progress) const {
  v1::RunWithProgressRequest request;
  *request.mutable_work() = std::move(work);
  const Client timed = WithClockStarted();
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, timed.UploadLargeFiles(request));
  v1::RunWithProgressResponse message;
  RETURN_IF_ERROR(Call(timed).Retry(request, [&](Context& context) {
    const auto reader = connection_->jobs.RunWithProgress(&context, request);
    while (reader->Read(&message)) {
      if (message.has_progress()) on_progress(message.progress());
    }
    return FromGrpc(reader->Finish());
  }));
  return timed.Unpack(message.response());
}

absl::StatusOr<Operation> Client::SubmitJob(v1::Work work, const std::string& request_id) const {
  v1::SubmitJobRequest request;
  *request.mutable_work() = std::move(work);
  request.set_request_id(request_id.empty() ? RandomName() : request_id);
  const Client timed = WithClockStarted();
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, timed.UploadLargeFiles(request));
  return Call(timed).Unary(connection_->jobs, &v1::JobService::Stub::SubmitJob, request);
}

absl::StatusOr<AnyResponse> Client::WaitForJob(const std::string& name,
                                               ProgressHandler on_progress) const {
  constexpr absl::Duration kLongestOutage = absl::Minutes(5);
  RETURN_IF_ERROR(connection_->token_error);
  const Client timed = WithClockStarted();
  Backoff backoff(retry_period_, timed.deadline_);
  const auto request = Named<v1::WatchJobRequest>(name);
  Operation job;
  while (!job.done()) {
    Context context(timed);
    const auto reader = connection_->jobs.WatchJob(&context, request);
    for (v1::JobMetadata metadata; reader->Read(&job);) {
      backoff = Backoff(std::max(retry_period_, kLongestOutage), timed.deadline_);
      if (!job.done() && job.metadata().UnpackTo(&metadata)) on_progress(metadata.progress());
    }
    absl::Status status = FromGrpc(reader->Finish());
    status.Update(absl::UnavailableError("the daemon ended the stream"));
    if (!job.done() && !backoff.PauseAfter(status, IsIdempotent(request))) return status;
  }
  RETURN_IF_ERROR(FromProto(job.error()));
  return timed.Unpack(job.response());
}

absl::StatusOr<Operation> Client::GetJob(const std::string& name) const {
  return Call(*this).Unary(connection_->operations, &Operations::GetOperation,
                           Named<longrunning::GetOperationRequest>(name));
}

absl::StatusOr<longrunning::ListOperationsResponse> Client::ListJobs(
    const longrunning::ListOperationsRequest& request) const {
  return Call(*this).Unary(connection_->operations, &Operations::ListOperations, request);
}

absl::Status Client::CancelJob(const std::string& name) const {
  return Call(*this)
      .Unary(connection_->operations, &Operations::CancelOperation,
             Named<longrunning::CancelOperationRequest>(name))
      .status();
}

absl::Status Client::DeleteJob(const std::string& name) const {
  return Call(*this)
      .Unary(connection_->operations, &Operations::DeleteOperation,
             Named<longrunning::DeleteOperationRequest>(name))
      .status();
}

}  // namespace quern::client
