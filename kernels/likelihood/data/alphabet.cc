#include "kernels/likelihood/data/alphabet.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"

namespace quern::likelihood {

Alphabet::Alphabet(DataKind kind, std::string_view symbols, bool respects_case) : kind_(kind) {
  for (const uint8_t symbol : symbols) {
    const StateSet state = StateSet{1} << names_.size();
    names_.emplace_back(1, symbol);
    states_of_[symbol] = state;
    if (respects_case) continue;
    states_of_[static_cast<uint8_t>(absl::ascii_tolower(symbol))] = state;
    states_of_[static_cast<uint8_t>(absl::ascii_toupper(symbol))] = state;
  }
  for (const uint8_t unknown : {'-', '?', '~'}) {
    if (states_of_[unknown] == 0) states_of_[unknown] = all();
  }
}

void Alphabet::AddAmbiguity(char symbol, std::string_view meanings) {
  for (const uint8_t spelling : {symbol, absl::ascii_tolower(symbol)}) {
    for (const char meaning : meanings) states_of_[spelling] |= StatesOf(meaning);
  }
}

Alphabet Alphabet::Dna() {
  Alphabet dna(DataKind::kDna, "ACGT");
  for (const std::string_view code :
       absl::StrSplit("U=T R=AG Y=CT S=CG W=AT K=GT M=AC B=CGT D=AGT H=ACT V=ACG N=? X=?", ' ')) {
    dna.AddAmbiguity(code.front(), code.substr(2));
  }
  return dna;
}

Alphabet Alphabet::Protein() {
  Alphabet protein(DataKind::kProtein, "ARNDCQEGHILKMFPSTWYV");
  for (const std::string_view code : absl::StrSplit("B=ND Z=QE J=IL X=? U=? O=? *=?", ' ')) {
    protein.AddAmbiguity(code.front(), code.substr(2));
  }
  return protein;
}

Alphabet Alphabet::Binary() { return {DataKind::kBinary, "01"}; }

Alphabet Alphabet::Codons(const GeneticCode& code) {
  Alphabet codons = Dna();
  codons.kind_ = DataKind::kCodon;
  codons.genetic_code_ = code;
  codons.names_.clear();
  for (size_t codon = 0; codon < kCodons; ++codon) {
    if (code.amino_acids[codon] == GeneticCode::kStop) continue;
    codons.names_.push_back(SpellCodon(codon));
    codons.codons_.push_back(codon);
  }
  return codons;
}

Alphabet Alphabet::Morphology(std::string_view symbols, bool respects_case,
                              std::string_view gap_symbols) {
  Alphabet alphabet(DataKind::kMorphology, symbols, respects_case);
  for (const uint8_t gap : gap_symbols) {
    if (alphabet.states_of_[gap] == 0) alphabet.states_of_[gap] = alphabet.all();
    if (!respects_case) alphabet.AddAmbiguity(absl::ascii_toupper(gap), std::string(1, gap));
  }
  return alphabet;
}

std::string Alphabet::Describe() const {
  if (kind_ == DataKind::kDna || kind_ == DataKind::kCodon) return "DNA";
  if (kind_ == DataKind::kProtein) return "an amino acid";
  return absl::StrCat("one of ", Quote(absl::StrJoin(names_, "")));
}

}  // namespace quern::likelihood
