#pragma once

#include "absl/status/statusor.h"
#include "kernels/collatz/engine.h"
#include "kernels/collatz/scan/record_search.h"
#include "quern/v1/collatz.pb.h"

// Between the messages of collatz.proto and the engine's terms.
namespace quern::service {

absl::StatusOr<collatz::Rules> ReadRules(v1::Sieve sieve, int32_t step_limit,
                                         const v1::CollatzMap& map);

absl::StatusOr<collatz::VerifyRequest> ReadRequest(const v1::VerifyRequest& request);
absl::StatusOr<collatz::ScanRequest> ReadRequest(const v1::ScanRequest& request);
absl::StatusOr<collatz::ChecksumRequest> ReadRequest(const v1::ComputeChecksumRequest& request);
absl::StatusOr<collatz::RecordSearch> ReadRequest(const v1::StreamRecordsRequest& request);

void Describe(const collatz::VerifyRequest& request, const collatz::Verification& result,
              v1::VerifyResponse& response);
void Describe(const collatz::ScanRequest& request, const collatz::Scan& result,
              v1::ScanResponse& response);
void Describe(const collatz::ChecksumRequest& request, const collatz::Sweep& result,
              v1::ComputeChecksumResponse& response);
void Describe(const collatz::Record& record, v1::CollatzRecord& message);

std::string EscapeWarning(size_t walks);

// Both enumerations are in the same order.
inline v1::WalkEnding Describe(collatz::Ending ending) {
  return static_cast<v1::WalkEnding>(v1::WALK_ENDING_FALLS + static_cast<int>(ending));
}

absl::Status MergeRanges(const v1::MergeRangesRequest& request, v1::MergeRangesResponse& response);

}  // namespace quern::service
