#pragma once

// Reads an alignment file into named sequences.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/formats/assumptions.h"

namespace quern::likelihood {

struct Sequence {
  std::string name;
  std::string characters;  // As written, without white space.

  bool operator==(const Sequence&) const = default;
};

// How a NEXUS file writes its characters.
struct Notation {
  static constexpr size_t kFirstSet = 0x80;

  // The character kFirstSet + i stands for a cell such as {AG}, whose symbols are sets[i].
  std::vector<std::string> sets;
  std::string symbols;  // Of standard data, in the order of their states.
  bool respects_case = false;
};

struct SequenceFile {
  std::vector<Sequence> sequences;
  Notation notation;
  Assumptions assumptions;
};

// Reads FASTA, PHYLIP (relaxed or strict, sequential or interleaved), NEXUS, Clustal or Stockholm,
// told apart by how the file begins. What the characters mean depends on the model.
absl::StatusOr<SequenceFile> ReadSequences(std::string_view file);

}  // namespace quern::likelihood
