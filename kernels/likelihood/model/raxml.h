#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/scanner.h"
#include "kernels/likelihood/model/family.h"
#include "kernels/likelihood/model/syntax.h"

// Where RAxML-NG's model strings mean something other than IQ-TREE's.
namespace quern::likelihood {

// Whether a modifier, such as +G4m, is written as only RAxML-NG writes it.
bool HasRaxmlModifier(const Phrase& phrase);

// RAxML-NG gives a value for every class of equal rates, the reference too, as in HKY{1/2}.
bool GivesEveryRate(const Term& matrix, const Family& family);

// Such values as the family's parameters.
absl::StatusOr<std::vector<double>> RelativeRates(const Scanner& in, const Term& matrix,
                                                  const Family& family);

// The modifier, such as "FQ", that a matrix without one stands for.
absl::StatusOr<std::string_view> ImpliedFrequencies(const Scanner& in, const Term& matrix,
                                                    const Family& family, bool has_raxml_modifier);

}  // namespace quern::likelihood
