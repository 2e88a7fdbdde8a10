#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/host_buffer.h"
#include "kernels/collatz/range.h"
#include "kernels/collatz/tables/sieve.h"

namespace quern::collatz {

// The ResidueClass of each residue mod 2^depth that survives.
absl::StatusOr<HostBuffer> SurvivingClasses(int depth, bool merges);

// One ResidueClass for each set of residues mod 2^depth whose numbers have met after `depth` steps,
// with as many odd ones. It has the least residue of its set.
absl::StatusOr<HostBuffer> MergedClasses(int depth);

// The Jump for each value of the low `steps` bits.
std::vector<Jump> JumpTable(int steps, bool merges);

// For each residue mod 9 of a line's first number, which of its numbers survive that sieve.
using Mod9Masks = std::array<std::array<u32, LINE_WORDS>, 9>;
Mod9Masks MakeMod9Masks(const SieveShape& shape);

// The height up to which the sieves of this depth may remove numbers.
i32 CeilingOf(int depth);

// `lookahead_steps` below LINE_BITS means no vectors.
SieveShape MakeShape(int depth, int lookahead_steps, bool merges);
size_t LookaheadWords(const SieveShape& shape);

Origin MakeOrigin(u128 first, int depth);

// `numbers` must fit in one window. The caller fills in the limits.
Window MakeWindow(const SieveShape& shape, const Range& numbers);

}  // namespace quern::collatz
