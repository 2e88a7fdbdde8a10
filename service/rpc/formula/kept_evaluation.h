// The table, formulas and results that an Evaluate call with `keep` leaves behind a handle, so that
// a later call recomputes only what has changed.

#pragma once

#include <vector>

#include "kernels/formula/grid/table_grid.h"
#include "quern/v1/formula.pb.h"
#include "service/collection.h"

namespace quern::service {

// Parses the formulas of a request, with its names and its seed.
absl::StatusOr<std::vector<formula::Formula>> ReadFormulas(const v1::EvaluateRequest& request,
                                                           const formula::Table& table);

struct KeptEvaluation {
  static absl::StatusOr<KeptEvaluation> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;

  v1::EvaluateRequest request;  // Only what ReadFormulas reads.
  formula::Evaluation evaluation;
};

inline constexpr Collection<KeptEvaluation> kEvaluations{"evaluations"};

}  // namespace quern::service
