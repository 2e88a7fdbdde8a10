#pragma once

// NCBI's genetic codes, which translate codons to amino acids.

#include <array>
#include <cstddef>
#include <string>

#include "absl/status/statusor.h"

namespace quern::likelihood {

// A codon is a number of three base-4 digits, with A, C, G and T as 0 to 3.
inline constexpr size_t kCodons = 64;

constexpr int BaseAt(size_t codon, int position) { return codon >> (4 - 2 * position) & 3; }

std::string SpellCodon(size_t codon);

struct GeneticCode {
  static constexpr char kStop = '*';

  // `number` is that of NCBI's translation table.
  static absl::StatusOr<GeneticCode> Find(int number);

  bool operator==(const GeneticCode&) const = default;

  int number = 0;
  std::array<char, kCodons> amino_acids{};
};

}  // namespace quern::likelihood
