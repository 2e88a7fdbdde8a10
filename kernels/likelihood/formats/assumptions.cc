#include "kernels/likelihood/formats/assumptions.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace quern::likelihood {

void Assumptions::Merge(const Assumptions& other) {
  if (types.empty()) types = other.types;
  if (!other.codon_positions.empty()) codon_positions = other.codon_positions;
  if (!other.genetic_code.empty()) genetic_code = other.genetic_code;
  if (weights.empty()) weights.assign(other.weights.size(), 1);
  for (size_t column = 0; column < other.weights.size(); ++column) {
    if (weights[column] > 0 && other.weights[column] != 1) weights[column] = other.weights[column];
  }
  std::vector<uint32_t> deleted;
  std::ranges::set_union(deleted_taxa, other.deleted_taxa, std::back_inserter(deleted));
  deleted_taxa = std::move(deleted);
  for (const std::string& warning : other.warnings) {
    if (std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(warning);
  }
}

}  // namespace quern::likelihood
