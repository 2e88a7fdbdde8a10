#include "kernels/collatz/tables/tables.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "base/arithmetic.h"
#include "base/work_context.h"

namespace quern::collatz {
namespace {

constexpr int kMaxLookaheadVectors = 10;
constexpr int kLevelsBetweenYields = 12;

constexpr std::array<u64, MAX_DEPTH + 1> PowersOf(u64 base) {
  std::array<u64, MAX_DEPTH + 1> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * base;
  return powers;
}

constexpr auto kPowersOf3 = PowersOf(3);
constexpr auto kInversePowersOf3 = PowersOf(0xAAAAAAAB);  // Mod 2^32.

ResidueClass WithValue(ResidueClass entry, u64 value) {
  entry.value_low = value;
  entry.value_high = value >> 32;
  return entry;
}

// Refines a class mod 2^depth to the one mod 2^(depth + 1) whose new bit is `bit`, and takes one
// more step.
ResidueClass Refine(ResidueClass entry, int depth, u32 bit) {
  const u64 value = value_of(entry) + bit * kPowersOf3[entry.odd_steps];
  entry.residue |= bit << depth;
  entry.odd_steps += value % 2;
  return WithValue(entry, value % 2 == 1 ? value + value / 2 + 1 : value / 2);
}

// Visits the surviving classes mod 2^to_depth that refine `entry`, which is a class mod 2^depth.
template <typename Visitor>
void Extend(const ResidueClass& entry, const PathSummary& walk, int depth, int to_depth,
            bool merges, Visitor& visit) {
  if (depth == to_depth) {
    visit(entry);
    return;
  }
  if (depth + kLevelsBetweenYields == to_depth) Yield();
  for (const u32 bit : {0, 1}) {
    const ResidueClass next = Refine(entry, depth, bit);
    PathSummary longer = walk;
    take_step(&longer, next.odd_steps != entry.odd_steps, merges);
    if (longer.drop < 0) Extend(next, longer, depth + 1, to_depth, merges, visit);
  }
}

}  // namespace

// The search finds similar classes together, which would give some warps all the slow ones. So they
// are bucketed by the residue's top bits: one pass sizes the buckets, and a second fills them.
absl::StatusOr<HostBuffer> SurvivingClasses(int depth, bool merges) {
  const int shift = std::max(0, depth - 16);
  std::vector<size_t> next_place((size_t{1} << (depth - shift)) + 1);
  auto count = [&](const ResidueClass& entry) { ++next_place[(entry.residue >> shift) + 1]; };
  Extend({}, empty_path(), 0, depth, merges, count);
  std::partial_sum(next_place.begin(), next_place.end(), next_place.begin());

  ASSIGN_OR_RETURN(HostBuffer buffer,
                   HostBuffer::Allocate(next_place.back() * sizeof(ResidueClass)));
  const std::span<ResidueClass> classes = buffer.As<ResidueClass>();
  auto place = [&](ResidueClass entry) {
    entry.phase = entry.value_low * kInversePowersOf3[entry.odd_steps];
    classes[next_place[entry.residue >> shift]++] = entry;
  };
  Extend({}, empty_path(), 0, depth, merges, place);
  return buffer;
}

// The classes are kept sorted by odd steps and then by value, so that equal ones are adjacent. A
// step preserves the order among classes that take the same kind of step, and setting the next bit
// lifts a value above all others with as many odd steps. So each level is a merge of two sorted
// lists: the classes that took an even step, and those that took an odd one.
absl::StatusOr<HostBuffer> MergedClasses(int depth) {
  const auto place = [](const ResidueClass& entry) {
    return std::pair(entry.odd_steps, value_of(entry));
  };
  std::vector<ResidueClass> classes = {{.weight = 1}};
  for (int level = 0; level < depth; ++level) {
    std::array<std::vector<ResidueClass>, 2> by_parity;
    for (auto group = classes.begin(); group != classes.end();) {
      const auto group_end = std::ranges::upper_bound(group, classes.end(), group->odd_steps, {},
                                                      &ResidueClass::odd_steps);
      for (const u32 bit : {0, 1}) {
        for (const ResidueClass& entry : std::span(group, group_end)) {
          YieldAfter();
          const ResidueClass next = Refine(entry, level, bit);
          by_parity[next.odd_steps - entry.odd_steps].push_back(next);
        }
      }
      group = group_end;
    }
    classes.clear();
    for (std::span<ResidueClass> even = by_parity[0], odd = by_parity[1];
         !even.empty() || !odd.empty(); YieldAfter()) {
      auto& from = odd.empty() || (!even.empty() && place(even[0]) <= place(odd[0])) ? even : odd;
      const ResidueClass& entry = std::exchange(from, from.subspan(1)).front();
      if (classes.empty() || place(classes.back()) != place(entry)) {
        classes.push_back(entry);
      } else {
        classes.back().residue = std::min(classes.back().residue, entry.residue);
        classes.back().weight += entry.weight;
      }
    }
  }
  return HostBuffer::CopyOf(classes);
}

std::vector<Jump> JumpTable(int steps, bool merges) {
  std::vector<Jump> jumps(size_t{1} << steps);
  for (size_t low_bits = 0; low_bits < jumps.size(); ++low_bits) {
    u64 addend = low_bits;
    const PathSummary walk = take_steps(&addend, steps, merges);
    const u32 odd_steps = (walk.height + steps * HALVING) / (CLIMB + HALVING);
    const u32 rise = DivideRoundingUp(walk.rise, 32);
    const u32 drop = std::clamp(walk.drop / 2, 0, 2047);
    jumps[low_bits] = {static_cast<u32>(kPowersOf3[odd_steps]) | rise << 21 | odd_steps << 28,
                       static_cast<u32>(addend) | drop << 21};
  }
  return jumps;
}

Mod9Masks MakeMod9Masks(const SieveShape& shape) {
  Mod9Masks masks = {};
  for (u64 first = 0; first < masks.size(); ++first) {
    for (u64 place = 0; place < PROGRESSION_LENGTH; ++place) {
      const u64 residue = (first + (place << shape.depth)) % 9;
      const bool follows_smaller = residue % 3 == 2 || residue == 4;
      if (!shape.merges || !follows_smaller) masks[first][place / 32] |= 1U << (place % 32);
    }
  }
  return masks;
}

// A range of 2^(depth + PROGRESSION_BITS) numbers has one in its upper half that starts with depth
// + 7 odd steps (VerifyTask::SeedMaxima). Two of those steps are left out here, because that number
// may be only half of the range's last.
i32 CeilingOf(int depth) { return CLIMB * (depth + PROGRESSION_BITS - 5); }

SieveShape MakeShape(int depth, int lookahead_steps, bool merges) {
  const int fewest_odd_steps = depth * HALVING / (CLIMB + HALVING) + 1;
  const bool looks_ahead = lookahead_steps >= PROGRESSION_BITS;
  const int vectors = std::min(kMaxLookaheadVectors, depth - fewest_odd_steps + 1);
  return {
      .depth = static_cast<u32>(depth),
      .lookahead_steps = static_cast<u32>(looks_ahead ? lookahead_steps : PROGRESSION_BITS),
      .fewest_odd_steps = static_cast<u32>(fewest_odd_steps),
      .lookahead_vectors = static_cast<u32>(looks_ahead ? vectors : 0),
      .merges = merges,
      .ceiling = CeilingOf(depth),
  };
}

size_t LookaheadWords(const SieveShape& shape) {
  return size_t{shape.lookahead_vectors} << (shape.lookahead_steps - 5);
}

Origin MakeOrigin(u128 first, int depth) {
  Origin origin{.low = static_cast<u64>(first), .high = static_cast<u64>(first >> 64)};
  std::ranges::copy(kPowersOf3, origin.powers_of_3);
  u128 quotient = first >> depth;
  for (u32& limb : origin.scaled[0]) limb = std::exchange(quotient, quotient >> 32);
  for (int power = 1; power <= MAX_DEPTH; ++power) {
    u64 carry = 0;
    for (int i = 0; i < MAX_LIMBS; ++i, carry >>= 32) {
      carry += u64{3} * origin.scaled[power - 1][i];
      origin.scaled[power][i] = carry;
    }
  }
  return origin;
}

Window MakeWindow(const SieveShape& shape, const Range& numbers) {
  return {.shape = shape,
          .origin = MakeOrigin(numbers.first, shape.depth),
          .length = static_cast<u64>(numbers.count()),
          .start_mod_9 = static_cast<u32>(numbers.first % 9)};
}

}  // namespace quern::collatz
