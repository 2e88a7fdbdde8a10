#pragma once

#include <array>
#include <cstdint>

#include "kernels/life/simd/cpu_rule.h"

// Steps small squares of cells, a word to a row, and keeps the part that is a whole halo inside.
namespace quern::life {

inline constexpr int kPatchHalo = 8;  // And so the most generations.
inline constexpr int kTileSide = 64 - 2 * kPatchHalo;

struct Stride {
  int generations;
  bool starts_odd;
};

// Takes four leaves of 16 by 16 cells in reading order, and gives the leaf in their middle.
void StepLeaves(const CpuRule& rule, Stride stride, const std::array<const uint16_t*, 4>& leaves,
                uint16_t* middle);

// A tile has kTileSide aligned words for each plane, with their high bits 0. Takes three by three
// tiles in reading order, and gives the middle one. Bit i of the result says that it changed within
// the halo of tile i.
unsigned StepTile(const CpuRule& rule, Stride stride, const std::array<const uint64_t*, 9>& tiles,
                  uint64_t* middle);

// The same bits for the cells that are not dead.
unsigned ReachOfTile(int planes, const uint64_t* tile);

}  // namespace quern::life
