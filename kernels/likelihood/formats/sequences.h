#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace quern::likelihood {

struct Sequence {
  std::string name;
  std::string characters;  // As written, without white space.

  bool operator==(const Sequence&) const = default;
};

// Reads FASTA, PHYLIP (relaxed or strict, sequential or interleaved) or NEXUS, told apart by how
// the file begins. What the characters mean is for Alignment to check.
absl::StatusOr<std::vector<Sequence>> ReadSequences(std::string_view file);

}  // namespace quern::likelihood
