#pragma once

#include <concepts>

#include "grpc/health/v1/health.pb.h"
#include "quern/v1/devices.pb.h"
#include "quern/v1/jobs.pb.h"

// Whether a request may be sent again when nobody knows if it took effect. One that makes a handle
// may not, since the first would leak, nor one that ends something, since the second would fail.
namespace quern::client {

template <typename T, typename... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

template <typename Request>
bool IsRepeatable(const Request& /*request*/) {
  namespace longrunning = google::longrunning;
  return OneOf<Request, grpc::health::v1::HealthCheckRequest, longrunning::CancelOperationRequest,
               longrunning::GetOperationRequest, longrunning::ListOperationsRequest,
               v1::ComputeChecksumRequest, v1::ComputeLikelihoodRequest, v1::CountSurvivorsRequest,
               v1::DownloadRequest, v1::ExplainRequest, v1::ListDevicesRequest,
               v1::ListFunctionsRequest, v1::ListUsageRequest, v1::MergeRangesRequest,
               v1::PingRequest, v1::RecalculateRequest, v1::ScanRequest, v1::StepBatchRequest,
               v1::StreamRecordsRequest, v1::TraceTrajectoryRequest, v1::VerifyRequest>;
}

inline bool IsRepeatable(const v1::StepRequest& request) {
  return !request.keep_board() && !request.has_board_handle();
}

inline bool IsRepeatable(const v1::StreamStepsRequest& request) {
  return IsRepeatable(request.step());
}

inline bool IsRepeatable(const v1::EvaluateRequest& request) {
  return !request.keep() && request.output_format() != v1::COLUMN_FORMAT_RESIDENT;
}

inline bool IsRepeatable(const v1::RunStepsRequest& request) { return request.keep().empty(); }

inline bool IsRepeatable(const v1::SubmitJobRequest& request) {
  return !request.request_id().empty();
}

inline bool IsRepeatable(const v1::RunWithProgressRequest& request) {
  const v1::Work& work = request.work();
  switch (work.request_case()) {
    case v1::Work::kStep:
      return IsRepeatable(work.step());
    case v1::Work::kEvaluate:
      return IsRepeatable(work.evaluate());
    case v1::Work::kRunSteps:
      return IsRepeatable(work.run_steps());
    case v1::Work::kComputeChecksum:
    case v1::Work::kComputeLikelihood:
    case v1::Work::kRecalculate:
    case v1::Work::kScan:
    case v1::Work::kStepBatch:
    case v1::Work::kVerify:
      return true;
    case v1::Work::REQUEST_NOT_SET:
      break;
  }
  return false;
}

}  // namespace quern::client
