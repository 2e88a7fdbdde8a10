#pragma once

// Steps a patch, which is a small square of cells with one word for each row, by a few generations.
// Its outer kPatchHalo cells are a halo, and only the interior is returned. HashLife uses 32 by 32
// patches and the sparse algorithm 64 by 64.

#include <array>
#include <cstdint>

#include "kernels/life/simd/cpu_rule.h"

namespace quern::life {

inline constexpr int kPatchHalo = 8;  // Also the most generations in one step.
inline constexpr int kTileSide = 64 - 2 * kPatchHalo;

struct PatchStep {
  int generations;
  bool starts_odd;
};

// Takes four leaves of 16 by 16 cells in reading order, and writes the leaf at their centre.
void StepLeaves(const CpuRule& rule, PatchStep step, const std::array<const uint16_t*, 4>& leaves,
                uint16_t* middle);

// Steps the middle one of three by three tiles, given in reading order, into `middle`. A tile has
// kTileSide aligned words for each plane, with their high bits 0. Bit i of the result is set if a
// cell changed that tile i reads, which for a neighbour means within its halo.
unsigned StepTile(const CpuRule& rule, PatchStep step, const std::array<const uint64_t*, 9>& tiles,
                  uint64_t* middle);

// The same mask as StepTile returns, for the cells that are not dead. 0 if the tile is empty.
unsigned OccupiedNeighbourMask(int planes, const uint64_t* tile);

}  // namespace quern::life
