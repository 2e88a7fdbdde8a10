// Converts whole columns to and from PackedCells.
//
// The engine and the message both store a cell that is not a number as a NaN. The message's NaNs
// hold only an index into `others`, so that the engine's own layout stays private.

#pragma once

#include "absl/status/statusor.h"
#include "kernels/formula/table/table.h"
#include "quern/v1/formula.pb.h"
#include "service/resources.h"

namespace quern::service {

absl::StatusOr<formula::Column> Unpack(Resources& resources, const v1::PackedCells& packed);
absl::Status Pack(Resources& resources, const formula::Column& column, v1::PackedCells& packed);

}  // namespace quern::service
