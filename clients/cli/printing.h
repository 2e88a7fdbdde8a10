#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "quern/v1/jobs.pb.h"

namespace quern::cli {

absl::Status PrintJson(const google::protobuf::Message& response);

// One line of a readable report.
void PrintField(std::string_view name, std::string_view value);
void PrintExecution(const v1::Execution& execution);

// The response of any workload. If `output` names a file, the response's own file goes there.
absl::Status PrintResponse(google::protobuf::Message& response, bool json,
                           const std::string& output);

// The readable forms, each beside its command.
absl::Status Print(const v1::ComputeLikelihoodResponse& response);
absl::Status Print(const v1::StepResponse& response);
absl::Status Print(const v1::VerifyResponse& response);
absl::Status Print(const v1::EvaluateResponse& response);

}  // namespace quern::cli
