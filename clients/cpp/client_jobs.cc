// Client's calls for work of any kind, in the foreground or as jobs.

#include "absl/time/clock.h"
#include "base/errors.h"
#include "clients/cpp/connection.h"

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
      return Boxed(StepBatch(work.step_batch()));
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
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, SendFilesAhead(request));
  Context context(*this);
  const auto reader = connection_->jobs.RunWithProgress(&context, request);
  v1::RunWithProgressResponse message;
  while (reader->Read(&message)) {
    if (message.has_progress()) on_progress(message.progress());
  }
  RETURN_IF_ERROR(FromGrpc(reader->Finish()));
  return Unpack(message.response());
}

absl::StatusOr<Operation> Client::SubmitJob(v1::Work work, const std::string& request_id) const {
  v1::SubmitJobRequest request;
  *request.mutable_work() = std::move(work);
  request.set_request_id(request_id);
  ASSIGN_OR_RETURN(const std::vector<Handle> uploads, SendFilesAhead(request));
  return Context(*this).Call(connection_->jobs, &v1::JobService::Stub::SubmitJob, request);
}

absl::StatusOr<AnyResponse> Client::WaitForJob(const std::string& name,
                                               ProgressHandler on_progress) const {
  constexpr absl::Duration kLongestOutage = absl::Minutes(5);
  const absl::Time deadline = absl::Now() + timeout_;
  absl::Time last_heard = absl::InfinitePast();
  Operation job;
  while (!job.done()) {
    Context context(WithTimeout(deadline - absl::Now()));
    const auto reader = connection_->jobs.WatchJob(&context, Named<v1::WatchJobRequest>(name));
    bool has_heard = false;
    for (v1::JobMetadata metadata; reader->Read(&job); has_heard = true) {
      if (!job.done() && job.metadata().UnpackTo(&metadata)) on_progress(metadata.progress());
    }
    const absl::Status status = FromGrpc(reader->Finish());
    if (has_heard) last_heard = absl::Now();
    if (job.done()) break;
    const bool may_pass = absl::IsUnavailable(status) || RetryDelayOf(status);
    if (!may_pass || absl::Now() - last_heard > kLongestOutage) RETURN_IF_ERROR(status);
    absl::SleepFor(absl::Milliseconds(200));
  }
  RETURN_IF_ERROR(FromProto(job.error()));
  return Unpack(job.response());
}

absl::StatusOr<Operation> Client::GetJob(const std::string& name) const {
  return Context(*this).Call(connection_->operations, &Operations::GetOperation,
                             Named<longrunning::GetOperationRequest>(name));
}

absl::StatusOr<longrunning::ListOperationsResponse> Client::ListJobs(
    const longrunning::ListOperationsRequest& request) const {
  return Context(*this).Call(connection_->operations, &Operations::ListOperations, request);
}

absl::Status Client::CancelJob(const std::string& name) const {
  return Context(*this)
      .Call(connection_->operations, &Operations::CancelOperation,
            Named<longrunning::CancelOperationRequest>(name))
      .status();
}

absl::Status Client::DeleteJob(const std::string& name) const {
  return Context(*this)
      .Call(connection_->operations, &Operations::DeleteOperation,
            Named<longrunning::DeleteOperationRequest>(name))
      .status();
}

}  // namespace quern::client
