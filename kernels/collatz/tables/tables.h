#pragma once

// Builds, on the host, the tables of residue classes, jumps and sieves that devices use.

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/host_buffer.h"
#include "kernels/collatz/range.h"
#include "kernels/collatz/tables/sieve.h"

namespace quern::collatz {

// An array of ResidueClass, with one for each residue mod 2^depth that survives `depth` steps.
absl::StatusOr<HostBuffer> SurvivingClasses(int depth, bool merges);

// An array of ResidueClass, with one for each set of residues mod 2^depth whose trajectories have
// merged after `depth` steps, with equally many odd steps. It has the least residue of its set.
absl::StatusOr<HostBuffer> MergedClasses(int depth);

// The Jump for each value of the low `steps` bits.
std::vector<Jump> JumpTable(int steps, bool merges);

// For each residue mod 9 of a progression's first number, a mask of its numbers that pass the mod-9
// sieve.
using Mod9Masks = std::array<std::array<u32, PROGRESSION_WORDS>, 9>;
Mod9Masks MakeMod9Masks(const SieveShape& shape);

// The height up to which the sieves of this depth may remove numbers.
i32 CeilingOf(int depth);

// If `lookahead_steps` is below PROGRESSION_BITS there are no look-ahead vectors.
SieveShape MakeShape(int depth, int lookahead_steps, bool merges);
size_t LookaheadWords(const SieveShape& shape);

Origin MakeOrigin(u128 first, int depth);

// `numbers` must fit in one window. The caller fills in the three limits on heights and steps.
Window MakeWindow(const SieveShape& shape, const Range& numbers);

}  // namespace quern::collatz
