#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/formats/assumptions.h"
#include "kernels/likelihood/formats/partitions.h"
#include "kernels/likelihood/model/outline.h"

// Decides each partition's model from its label, the type of its columns and the request's model.
namespace quern::likelihood {

struct ModelChoice {
  std::string model;
  DataNeeded data;
  int genetic_code = 1;  // For codons.
  // Whether a file says what the characters are, so that nobody need guess.
  bool has_declared_type = false;
};

class ModelChooser {
 public:
  struct Sources {
    std::string_view model;
    const Matrices& matrices;
    int genetic_code;  // 0 if the request has none.
    const PartitionFile& file;
    const Assumptions& assumptions;
    std::string_view symbols;  // Those that the alignment declares.
  };

  explicit ModelChooser(const Sources& sources);

  absl::StatusOr<ModelChoice> Choose(const PartitionEntry& entry);

  // After all partitions. Fails if the request's model was meant for some, and suited none.
  absl::Status Finish(std::vector<std::string>& warnings) const;

 private:
  // Each fills in `choice.model`.
  absl::Status FollowLabel(const PartitionEntry& entry, ModelChoice& choice);
  absl::Status FollowColumns(const PartitionEntry& entry, ModelChoice& choice);
  absl::Status TakeRequestOr(std::string_view usual_model, ModelChoice& choice);
  absl::Status TakeMatrix(std::string_view matrix, std::string_view frequencies,
                          ModelChoice& choice);

  bool IsModel(std::string_view label) const;
  bool IsMereName(const PartitionEntry& entry) const;
  std::vector<DataType> TypesOf(const Columns& columns) const;
  bool Suits(DataKind kind, DataType type) const;
  absl::Status CheckSuits(const PartitionEntry& entry, ModelChoice& choice) const;
  absl::StatusOr<int> DeclaredGeneticCode() const;

  const Sources sources_;
  bool file_has_models_ = false;
  bool has_used_request_ = false;
  bool has_passed_over_request_ = false;
  std::string doubtful_label_;
};

}  // namespace quern::likelihood
