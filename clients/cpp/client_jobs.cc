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

template <typename Response>
absl::StatusOr<AnyResponse> Boxed(absl::StatusOr<Response> response) {
  RETURN_IF_ERROR(response.status());
  return std::make_unique<Response>(*std::move(response));
}

}  // namespace

absl::StatusOr<AnyResponse> Client::Unpack(const google::protobuf::Any& packed) const {
  const std::string& url = packed.type_url();
  const auto* type = google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(
      url.substr(url.rfind('/') + 1));
  if (type == nullptr) return absl::UnimplementedError("this client does not know " + Quote(url));
  AnyResponse response(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
  if (!packed.UnpackTo(response.get())) return absl::DataLossError("the response is damaged");
  RETURN_IF_ERROR(CollectFiles(*response));
  return response;
}

absl::StatusOr<AnyResponse> Client::Run(v1::Work work) const {
  switch (work.request_case()) {
    case v1::Work::kComputeLikelihood:
      return Boxed(ComputeLikelihood(std::move(*work.mutable_compute_likelihood())));
    case v1::Work::kStep:
      return Boxed(Step(std::move(*work.mutable_step())));
    case v1::Work::kStepBatch:
      return Boxed(StepBatch(std::move(*work.mutable_step_batch())));
    case v1::Work::kVerify:
      return Boxed(Verify(work.verify()));
    case v1::Work::kScan:
      return Boxed(Scan(work.scan()));
    case v1::Work::kComputeChecksum:
      return Boxed(ComputeChecksum(work.compute_checksum()));
    case v1::Work::kRunSteps:
      return Boxed(RunSteps(work.run_steps()));
    case v1::Work::kEvaluate:
      return Boxed(Evaluate(std::move(*work.mutable_evaluate())));
    case v1::Work::kRecalculate:
      return Boxed(Recalculate(std::move(*work.mutable_recalculate())));
    case v1::Work::REQUEST_NOT_SET:
      break;
  }
  return InvalidInput("request", "its work is empty");
}

absl::StatusOr<AnyResponse> Client::Run(v1::Work work, ProgressHandler on_progress) const {
  v1::RunWithProgressRequest request;
  *request.mutable_work() = std::move(work);
  const Client timed = WithClockStarted();
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, timed.SendFilesAhead(request));
  v1::RunWithProgressResponse message;
  RETURN_IF_ERROR(Call(timed).Retry(IsRepeatable(request), [&](Context& context) {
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
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, timed.SendFilesAhead(request));
  return Call(timed).Unary(connection_->jobs, &v1::JobService::Stub::SubmitJob, request);
}

absl::StatusOr<AnyResponse> Client::WaitForJob(const std::string& name,
                                               ProgressHandler on_progress) const {
  constexpr absl::Duration kLongestOutage = absl::Minutes(5);
  RETURN_IF_ERROR(connection_->refusal);
  const Client timed = WithClockStarted();
  Backoff backoff(patience_, timed.deadline_);
  Operation job;
  while (!job.done()) {
    Context context(timed);
    const auto reader = connection_->jobs.WatchJob(&context, Named<v1::WatchJobRequest>(name));
    for (v1::JobMetadata metadata; reader->Read(&job);) {
      backoff = Backoff(std::max(patience_, kLongestOutage), timed.deadline_);
      if (!job.done() && job.metadata().UnpackTo(&metadata)) on_progress(metadata.progress());
    }
    absl::Status status = FromGrpc(reader->Finish());
    status.Update(absl::UnavailableError("the daemon ended the stream"));
    if (!job.done() && !backoff.PauseAfter(status, /*is_repeatable=*/true)) return status;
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
