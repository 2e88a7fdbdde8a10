// Reads the table of an EvaluateRequest, and writes the resulting columns into its response.

#pragma once

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "kernels/formula/engine.h"
#include "kernels/formula/table/csv.h"
#include "quern/v1/formula.pb.h"
#include "service/resources.h"

namespace quern::service {

// From `csv` or from `table`. Only one from CSV can have diagnostics.
absl::StatusOr<formula::CsvTable> ReadTable(Resources& resources, Cpu& host,
                                            const v1::EvaluateRequest& request);

absl::Status WriteResults(Resources& resources, v1::ColumnFormat format,
                          const formula::Results& results, v1::EvaluateResponse& response);

}  // namespace quern::service
