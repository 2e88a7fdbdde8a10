#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "kernels/life/batch/batch.h"
#include "kernels/life/plan.h"
#include "quern/v1/life.pb.h"
#include "service/resources.h"

// Between Life's messages and its engine.
namespace quern::service {

inline constexpr Collection<life::Board> kBoards{"boards"};

absl::StatusOr<life::Start> ReadStart(const v1::StepRequest& request, Resources& resources);
// A stream's samples have the output format, and there is no limit to their number.
absl::StatusOr<life::Plan> ReadPlan(const v1::StepRequest& request, const life::Start& start,
                                    bool is_stream);
absl::StatusOr<life::Batch> ReadBatch(const v1::StepBatchRequest& request, Resources& resources);

absl::Status Describe(const life::Sample& sample, const v1::StepRequest& request,
                      const life::Plan& plan, Resources& resources, v1::LifeSample& message);
// All but the execution.
absl::Status Describe(life::Outcome outcome, const v1::StepRequest& request, const life::Plan& plan,
                      Resources& resources, v1::StepResponse& response);

}  // namespace quern::service
