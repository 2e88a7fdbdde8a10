#include "kernels/collatz/tables.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "base/arithmetic.h"

namespace quern::collatz {
namespace {

constexpr int kMaxLookaheadVectors = 10;

constexpr std::array<u64, MAX_DEPTH + 1> PowersOf(u64 base) {
  std::array<u64, MAX_DEPTH + 1> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * base;
  return powers;
}

constexpr auto kPowersOf3 = PowersOf(3);
constexpr auto kInversePowersOf3 = PowersOf(0xAAAAAAAB);  // Mod 2^32.

// A residue that has survived so far.
struct Prefix {
  u64 value;
  u32 residue;
  u32 odd_steps;
  Excursion walk;
};

// Visits the survivors mod 2^to_depth that are `prefix` mod 2^depth.
template <typename Visitor>
void Extend(const Prefix& prefix, int depth, int to_depth, bool merges, Visitor& visit) {
  if (depth == to_depth) {
    visit(prefix);
    return;
  }
  for (const u32 bit : {0, 1}) {
    Prefix next = prefix;
    next.residue |= bit << depth;
    next.value += bit * kPowersOf3[prefix.odd_steps];
    const bool odd = next.value % 2 == 1;
    next.value = odd ? next.value + next.value / 2 + 1 : next.value / 2;
    next.odd_steps += odd;
    take_step(&next.walk, odd, merges);
    if (next.walk.drop < 0) Extend(next, depth + 1, to_depth, merges, visit);
  }
}

}  // namespace

// The search meets similar classes together, which would give some warps all the hard ones. So a
// first pass sizes buckets by the residue's top bits, and a second deals the classes into them.
absl::StatusOr<HostBuffer> SurvivingClasses(int depth, bool merges) {
  const int shift = std::max(0, depth - 16);
  std::vector<size_t> next_place((size_t{1} << (depth - shift)) + 1);
  const Prefix empty{.walk = start_excursion()};
  auto count = [&](const Prefix& prefix) { ++next_place[(prefix.residue >> shift) + 1]; };
  Extend(empty, 0, depth, merges, count);
  std::partial_sum(next_place.begin(), next_place.end(), next_place.begin());

  ASSIGN_OR_RETURN(HostBuffer buffer,
                   HostBuffer::Allocate(next_place.back() * sizeof(ResidueClass)));
  const std::span<ResidueClass> classes = buffer.As<ResidueClass>();
  auto place = [&](const Prefix& prefix) {
    classes[next_place[prefix.residue >> shift]++] = {
        .residue = prefix.residue,
        .phase = static_cast<u32>(prefix.value * kInversePowersOf3[prefix.odd_steps]),
        .value_low = static_cast<u32>(prefix.value),
        .value_high = static_cast<u16>(prefix.value >> 32),
        .odd_steps = static_cast<u16>(prefix.odd_steps),
    };
  };
  Extend(empty, 0, depth, merges, place);
  return buffer;
}

std::vector<Jump> JumpTable(int steps, bool merges) {
  std::vector<Jump> jumps(size_t{1} << steps);
  for (size_t low_bits = 0; low_bits < jumps.size(); ++low_bits) {
    u64 addend = low_bits;
    const Excursion walk = follow(&addend, steps, merges);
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
    for (u64 place = 0; place < LINE_LENGTH; ++place) {
      const u64 residue = (first + (place << shape.depth)) % 9;
      const bool follows_smaller = residue % 3 == 2 || residue == 4;
      if (!shape.merges || !follows_smaller) masks[first][place / 32] |= 1U << (place % 32);
    }
  }
  return masks;
}

SieveShape MakeShape(int depth, int lookahead_steps, bool merges) {
  const int fewest_odd_steps = depth * HALVING / (CLIMB + HALVING) + 1;
  const bool looks_ahead = lookahead_steps >= LINE_BITS;
  const int vectors = std::min(kMaxLookaheadVectors, depth - fewest_odd_steps + 1);
  return {
      .depth = static_cast<u32>(depth),
      .lookahead_steps = static_cast<u32>(looks_ahead ? lookahead_steps : LINE_BITS),
      .fewest_odd_steps = static_cast<u32>(fewest_odd_steps),
      .lookahead_vectors = static_cast<u32>(looks_ahead ? vectors : 0),
      .merges = merges,
      // A range of 2^(depth + LINE_BITS) numbers has one in its upper half that starts with
      // depth + 9 odd steps. Two of them make up for its being as little as half the last number.
      .ceiling = CLIMB * (depth + LINE_BITS - 3),
  };
}

size_t LookaheadWords(const SieveShape& shape) {
  return size_t{shape.lookahead_vectors} << (shape.lookahead_steps - 5);
}

Window MakeWindow(const SieveShape& shape, const Range& numbers) {
  Window window{
      .shape = shape,
      .start_low = static_cast<u64>(numbers.first),
      .start_high = static_cast<u64>(numbers.first >> 64),
      .length = static_cast<u64>(numbers.last - numbers.first) + 1,
      .start_mod_9 = static_cast<u32>(numbers.first % 9),
  };
  std::ranges::copy(kPowersOf3, window.powers_of_3);
  u128 quotient = numbers.first >> shape.depth;
  for (u32& limb : window.scaled_starts[0]) limb = std::exchange(quotient, quotient >> 32);
  for (int power = 1; power <= MAX_DEPTH; ++power) {
    u64 carry = 0;
    for (size_t i = 0; i < std::size(window.scaled_starts[0]); ++i, carry >>= 32) {
      carry += u64{3} * window.scaled_starts[power - 1][i];
      window.scaled_starts[power][i] = carry;
    }
  }
  return window;
}

}  // namespace quern::collatz
