// Converts single cells, and the account of where a formula ran, between messages and the engine.

#pragma once

#include "absl/status/statusor.h"
#include "kernels/formula/recalculation.h"
#include "quern/v1/formula.pb.h"

namespace quern::service {

absl::StatusOr<formula::Value> FromProto(const v1::Cell& cell);
void ToProto(const formula::Value& value, v1::Cell& cell);
void ToProto(const formula::Placement& placement, v1::Placement& message);

// A caller who names a device gets that device, however long its kernels take to compile.
inline bool WaitsForKernels(std::string_view device) { return !device.empty() && device != "auto"; }

}  // namespace quern::service
