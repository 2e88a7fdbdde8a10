#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace quern::likelihood {

// What NEXUS's DATATYPE says. Stored alignments hold these numbers.
enum class DataType : uint8_t { kUndeclared, kNucleotide, kProtein, kStandard, kRestriction };

// What a NEXUS file says about how its matrix is to be analysed. Other formats leave it empty.
struct Assumptions {
  static constexpr double kMaxWeight = 1e12;

  // None, one for all columns, or one for each if the type is MIXED.
  std::vector<DataType> types;
  // None, or how many times each column counts: 0 if it is excluded.
  std::vector<double> weights;
  // None, or each column's place in its codon, from 1; 0 if it has none.
  std::vector<uint8_t> codon_positions;
  // As the file names it, in lower case. Different ones are joined by " and ".
  std::string genetic_code;
  // In ascending order, from 0.
  std::vector<uint32_t> deleted_taxa;
  bool defines_partitions = false;
  // What else the file says, which is not applied.
  std::vector<std::string> warnings;

  bool is_mixed() const { return types.size() > 1; }

  // Adds what a partition file says about the same matrix. Saying a thing twice changes nothing.
  void Merge(const Assumptions& other);
};

}  // namespace quern::likelihood
