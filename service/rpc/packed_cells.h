#pragma once

#include "absl/status/statusor.h"
#include "kernels/formula/table/table.h"
#include "quern/v1/formula.pb.h"
#include "service/resources.h"

// Columns as PackedCells. Both box what is not a number in a NaN, but the message's NaNs hold only
// an index, so that the engine's own layout stays private.
namespace quern::service {

absl::StatusOr<formula::Column> Unpack(Resources& resources, const v1::PackedCells& packed);
absl::Status Pack(Resources& resources, const formula::Column& column, v1::PackedCells& packed);

}  // namespace quern::service
