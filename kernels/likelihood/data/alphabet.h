#pragma once

// The states of each kind of data, and the symbols and ambiguity codes that stand for them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/likelihood/data/genetic_code.h"

namespace quern::likelihood {

// The states that a character allows, one bit each.
using StateSet = uint64_t;

enum class DataKind : uint8_t { kDna, kProtein, kCodon, kBinary, kMorphology };

// The symbols of morphological states where a file declares none, as in RAxML-NG.
inline constexpr std::string_view kMorphologySymbols =
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ!\"#$%&'()*+,/:;<=>@[\\]^_{|}~";

class Alphabet {
 public:
  static Alphabet Dna();
  static Alphabet Protein();
  static Alphabet Binary();
  // The states are the sense codons, from AAA to TTT.
  static Alphabet Codons(const GeneticCode& code);
  static Alphabet Morphology(std::string_view symbols, bool respects_case,
                             std::string_view gap_symbols = "");

  DataKind kind() const { return kind_; }
  size_t size() const { return names_.size(); }
  const std::vector<std::string>& names() const { return names_; }
  StateSet all() const { return ~StateSet{0} >> (64 - size()); }
  size_t columns_per_site() const { return kind_ == DataKind::kCodon ? 3 : 1; }
  // A phrase for error messages, to follow "which is not".
  std::string Describe() const;

  // 0 for a symbol that is not in the alphabet. For codons, the result is a set of bases.
  StateSet StatesOf(char symbol) const { return states_of_[static_cast<uint8_t>(symbol)]; }

  // Only for codons.
  const GeneticCode& genetic_code() const { return genetic_code_; }
  size_t CodonOf(size_t state) const { return codons_[state]; }

  bool operator==(const Alphabet&) const = default;

 private:
  Alphabet(DataKind kind, std::string_view symbols, bool respects_case = false);

  // Makes `symbol`, in either case, allow each of `meanings`.
  void AddAmbiguity(char symbol, std::string_view meanings);

  DataKind kind_;
  std::vector<std::string> names_;
  std::array<StateSet, 256> states_of_{};
  GeneticCode genetic_code_;
  std::vector<uint8_t> codons_;
};

}  // namespace quern::likelihood
