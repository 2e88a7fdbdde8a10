#include "kernels/collatz/tables/survivor_counts.h"

#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/collatz/tables/tables.h"

namespace quern::collatz {

// Each sequence of odd and even steps (a parity vector) belongs to exactly one residue, so it is
// enough to count those.
DescentStats ComputeDescentStats(int depth) {
  DescentStats stats;
  // The surviving parity vectors, by their number of odd steps.
  std::vector<mpz_class> patterns(depth + 1);
  patterns[0] = 1;
  for (int steps = 1; steps <= depth; ++steps) {
    YieldAfter(steps);
    for (int odd = steps; odd >= 0; --odd) {
      if (odd > 0) patterns[odd] += patterns[odd - 1];
      if (height_after(steps, odd) > 0) continue;
      const mpz_class residues = std::exchange(patterns[odd], 0) << (depth - steps);
      stats.odd_steps += residues * odd;
      stats.standard_steps += residues * (steps + odd);
    }
  }
  stats.survivors = std::accumulate(patterns.begin(), patterns.end(), mpz_class());
  return stats;
}

absl::StatusOr<SurvivorCount> CountSurvivors(int depth) {
  constexpr int kMaxListedDepth = 26, kMaxDepth = 1000;
  static_assert(kMaxDepth <= MAX_EXACT_STEPS);
  if (depth < 0 || depth > kMaxDepth) {
    return InvalidInput("depth", absl::StrCat("it must be from 0 to ", kMaxDepth, ", not ", depth));
  }
  if (depth > kMaxListedDepth) return SurvivorCount{ComputeDescentStats(depth).survivors};
  ASSIGN_OR_RETURN(const HostBuffer table, SurvivingClasses(depth, /*merges=*/false));
  u64 sum = 0;
  for (const ResidueClass& entry : table.As<ResidueClass>()) sum += entry.residue;
  return SurvivorCount{table.As<ResidueClass>().size(), sum};
}

}  // namespace quern::collatz
