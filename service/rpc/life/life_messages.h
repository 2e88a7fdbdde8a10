// Converts between the messages of life.proto and the Life engine's types.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/life/batch/batch.h"
#include "kernels/life/step_options.h"
#include "quern/v1/life.pb.h"
#include "service/resources.h"

namespace quern::service {

inline constexpr Collection<life::Board> kBoards{"boards"};

// These two set `warnings` to those of the pattern files.
absl::StatusOr<life::StepInput> ReadStart(const v1::StepRequest& request, Resources& resources,
                                          std::vector<std::string>& warnings);
absl::StatusOr<life::Batch> ReadBatch(const v1::StepBatchRequest& request, Resources& resources,
                                      std::vector<std::string>& warnings);
// A stream's samples have the output format, and there is no limit to their number.
absl::StatusOr<life::StepOptions> ReadStepOptions(const v1::StepRequest& request,
                                                  const life::StepInput& start, bool is_stream);

absl::Status ToProto(const life::Sample& sample, const life::Rule& rule,
                     const v1::StepRequest& request, const life::StepOptions& options,
                     Resources& resources, v1::LifeSample& message);
// These two leave out the execution, and add to the warnings that are there.
absl::Status ToProto(life::StepResult outcome, const v1::StepRequest& request,
                     const life::StepOptions& options, Resources& resources,
                     v1::StepResponse& response);
void ToProto(const life::Batch& batch, const std::vector<life::BatchResult>& parts,
             v1::StepBatchResponse& response);

// For results whose `inverted` is set.
std::string InversionWarning(const life::Rule& rule);

}  // namespace quern::service
