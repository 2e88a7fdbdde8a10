#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/scanner.h"

// The shape of a model string, apart from its meaning.
namespace quern::likelihood {

// Beyond this ratio the small rates drown in the rounding of the large ones.
inline constexpr double kMaxModelValue = 1e6;

// A piece between plus signs, such as G4{0.5}.
struct Term {
  size_t start;
  std::string_view name;
  std::vector<double> values;
  bool follows_star = false;
  size_t end = 0;
  bool has_slashes = false;           // Between its values, instead of commas.
  std::vector<double> second_values;  // As in R2{rates}{weights}.
  // The braces of a character map hold these instead of values.
  std::string_view symbols;
  std::string_view gap_symbols;

  bool is_character_map() const { return !symbols.empty(); }
  // A modifier's name in upper case, with RAxML-NG's spellings and IQ-TREE's second ones replaced.
  std::string PlainName() const;
};

// A matrix and what modifies it.
struct Phrase {
  std::vector<Term> terms;
  // After colons, in a mixture.
  std::optional<double> rate;
  std::optional<double> weight;
};

struct ModelSyntax {
  std::vector<Phrase> mixed;  // What MIX{...} holds, if that is the first term.
  Phrase whole;

  const Term& first_matrix() const { return (mixed.empty() ? whole : mixed[0]).terms[0]; }
};

// Reads all of `in`.
absl::StatusOr<ModelSyntax> ReadModelSyntax(Scanner& in);

}  // namespace quern::likelihood
