#include "kernels/collatz/tables/census.h"

#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {

// Each pattern of odd and even steps belongs to exactly one residue.
Census TakeCensus(int depth) {
  Census census;
  std::vector<mpz_class> patterns(depth + 1);  // That survive, by their odd steps.
  patterns[0] = 1;
  for (int steps = 1; steps <= depth; ++steps) {
    YieldAfter(steps);
    for (int odd = steps; odd >= 0; --odd) {
      if (odd > 0) patterns[odd] += patterns[odd - 1];
      if (height_after(steps, odd) > 0) continue;
      const mpz_class residues = std::exchange(patterns[odd], 0) << (depth - steps);
      census.odd_steps += residues * odd;
      census.standard_steps += residues * (steps + odd);
    }
  }
  census.survivors = std::accumulate(patterns.begin(), patterns.end(), mpz_class());
  return census;
}

absl::StatusOr<Survivors> CountSurvivors(int depth) {
  constexpr int kMaxListedDepth = 26, kMaxDepth = 1000;
  static_assert(kMaxDepth <= MAX_EXACT_STEPS);
  if (depth < 0 || depth > kMaxDepth) {
    return InvalidInput("depth", absl::StrCat("it must be from 0 to ", kMaxDepth, ", not ", depth));
  }
  if (depth > kMaxListedDepth) return Survivors{TakeCensus(depth).survivors};
  ASSIGN_OR_RETURN(const HostBuffer table, SurvivingClasses(depth, /*merges=*/false));
  u64 sum = 0;
  for (const ResidueClass& entry : table.As<ResidueClass>()) sum += entry.residue;
  return Survivors{table.As<ResidueClass>().size(), sum};
}

}  // namespace quern::collatz
