#include "kernels/likelihood/data/genetic_code.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern::likelihood {
namespace {

constexpr std::string_view kStandard =
    "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF";

struct Variant {
  int number;
  std::string_view differences;
};

// From "The Genetic Codes" by Elzanowski and Ostell, NCBI. A codon that may also stop counts as its
// amino acid.
constexpr Variant kVariants[] = {
    {1, ""},                                     // Standard
    {2, "AGA=* AGG=* ATA=M TGA=W"},              // Vertebrate mitochondria
    {3, "ATA=M CTA=T CTC=T CTG=T CTT=T TGA=W"},  // Yeast mitochondria
    {4, "TGA=W"},                                // Mould mitochondria, Mycoplasma
    {5, "AGA=S AGG=S ATA=M TGA=W"},              // Invertebrate mitochondria
    {6, "TAA=Q TAG=Q"},                          // Ciliates
    {9, "AAA=N AGA=S AGG=S TGA=W"},              // Echinoderm mitochondria
    {10, "TGA=C"},                               // Euplotids
    {11, ""},                                    // Bacteria, archaea and plastids
    {12, "CTG=S"},                               // Some yeasts
    {13, "AGA=G AGG=G ATA=M TGA=W"},             // Ascidian mitochondria
    {14, "AAA=N AGA=S AGG=S TAA=Y TGA=W"},       // Some flatworm mitochondria
    {15, "TAG=Q"},                               // Blepharisma
    {16, "TAG=L"},                               // Chlorophycean mitochondria
    {21, "AAA=N AGA=S AGG=S ATA=M TGA=W"},       // Trematode mitochondria
    {22, "TAG=L TCA=*"},                         // Scenedesmus mitochondria
    {23, "TTA=*"},                               // Thraustochytrium mitochondria
    {24, "AGA=S AGG=K TGA=W"},                   // Rhabdopleurid mitochondria
    {25, "TGA=G"},                               // SR1 and Gracilibacteria
    {26, "CTG=A"},                               // Pachysolen
    {27, "TAA=Q TAG=Q TGA=W"},                   // Karyorelicts
    {28, "TAA=Q TAG=Q TGA=W"},                   // Condylostoma
    {29, "TAA=Y TAG=Y"},                         // Mesodinium
    {30, "TAA=E TAG=E"},                         // Peritrichs
    {31, "TAA=E TAG=E TGA=W"},                   // Blastocrithidia
    {32, "TAG=W"},                               // Balanophoraceae plastids
    {33, "AGA=S AGG=K TAA=Y TGA=W"},             // Cephalodiscid mitochondria
};

}  // namespace

std::string SpellCodon(size_t codon) {
  return {"ACGT"[BaseAt(codon, 0)], "ACGT"[BaseAt(codon, 1)], "ACGT"[BaseAt(codon, 2)]};
}

absl::StatusOr<GeneticCode> GeneticCode::Find(int number) {
  const Variant* variant = std::ranges::find(kVariants, number, &Variant::number);
  if (variant == std::end(kVariants)) {
    return InvalidInput("genetic code", absl::StrCat("NCBI's tables are 1 to 6, 9 to 16 and 21 to "
                                                     "33, not ",
                                                     number));
  }
  GeneticCode code{number};
  for (size_t codon = 0; codon < kCodons; ++codon) {
    const size_t found = variant->differences.find(SpellCodon(codon));
    code.amino_acids[codon] =
        found == std::string_view::npos ? kStandard[codon] : variant->differences[found + 4];
  }
  return code;
}

}  // namespace quern::likelihood
