// Converts between the messages of collatz.proto and the Collatz engine's types.

#pragma once

#include "absl/status/statusor.h"
#include "kernels/collatz/engine.h"
#include "kernels/collatz/scan/record_search.h"
#include "quern/v1/collatz.pb.h"

namespace quern::service {

absl::StatusOr<collatz::WalkOptions> ReadWalkOptions(v1::Sieve sieve, int32_t step_limit,
                                                     const v1::CollatzMap& map);

absl::StatusOr<collatz::VerifyRequest> ReadRequest(const v1::VerifyRequest& request);
absl::StatusOr<collatz::ScanRequest> ReadRequest(const v1::ScanRequest& request);
absl::StatusOr<collatz::ChecksumRequest> ReadRequest(const v1::ComputeChecksumRequest& request);
absl::StatusOr<collatz::RecordSearch> ReadRequest(const v1::StreamRecordsRequest& request);

void ToProto(const collatz::VerifyRequest& request, const collatz::Verification& result,
             v1::VerifyResponse& response);
void ToProto(const collatz::ScanRequest& request, const collatz::ScanResult& result,
             v1::ScanResponse& response);
void ToProto(const collatz::ChecksumRequest& request, const collatz::SweepResult& result,
             v1::ComputeChecksumResponse& response);
void ToProto(const collatz::Record& record, v1::CollatzRecord& message);

// For walks that grew too large to follow.
std::string EscapeWarning(size_t walks);

v1::WalkEnding ToProto(collatz::Ending ending);

// Joins the results of adjacent ranges, as if one call had covered them all.
absl::Status MergeRanges(const v1::MergeRangesRequest& request, v1::MergeRangesResponse& response);

}  // namespace quern::service
