#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/scanner.h"
#include "kernels/likelihood/model/spec.h"
#include "kernels/likelihood/model/syntax.h"

// The part of a model string that gives one rate matrix and its frequencies. `in` only places
// errors.
namespace quern::likelihood {

struct ComponentContext {
  const Alphabet& alphabet;
  std::span<const double> counted;  // The frequencies of its states in the data.
  const Matrices& matrices;
  bool has_raxml_modifier = false;
};

// `frequencies` is a term such as +F, or null.
absl::StatusOr<Component> ParseComponent(const Scanner& in, const Term& matrix,
                                         const Term* frequencies, const ComponentContext& context);

absl::Status ExpectValues(const Scanner& in, const Term& term, size_t count);

// The term's values, or if it has none, free ones that begin at `start`.
absl::StatusOr<Values> GivenOrFree(const Scanner& in, const Term& term,
                                   const std::vector<double>& start);

// Makes shares that nearly sum to 1 do so. `other_sum` is a second total that will do.
absl::Status Normalise(const Scanner& in, size_t start, std::string_view subject,
                       std::span<double> shares, double other_sum = 1);

}  // namespace quern::likelihood
