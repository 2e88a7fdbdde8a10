#pragma once

// The mathematics of substitution models, for the reference in likelihood.h.
//
// It reads only the numbers in a parsed model, and calls none of the model's own arithmetic.

#include <cstddef>
#include <vector>

#include "kernels/likelihood/model/spec.h"

namespace quern::reference {

using Vector = std::vector<long double>;
using Matrix = std::vector<Vector>;  // As [from][to].

struct MarkovProcess {
  Vector frequencies;  // At the root.
  Matrix rates;        // Each row sums to 0, and one change is expected in a unit of length.
};

MarkovProcess ProcessOf(const likelihood::Component& component);

// exp(rates * distance), as a power of a short series.
Matrix TransitionProbabilities(Matrix rates, long double distance);

struct RateCategory {
  long double rate;  // Only the ratios between categories matter.
  long double weight;
};

// For the sites that are not invariant. The weights sum to 1.
std::vector<RateCategory> CategoriesOf(const likelihood::ModelSpec& model);

// The states that a character allows, by IUPAC's codes. Any that it does not know allows all.
likelihood::StateSet StatesOf(char character, const likelihood::Alphabet& alphabet);

}  // namespace quern::reference
