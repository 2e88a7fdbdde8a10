#pragma once

// Steps a slab: a piece of a raster that fits in one core's cache, for the dense algorithm.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/life/simd/cpu_rule.h"

namespace quern::life {

// The cells have a halo wide enough for all the generations of a pass. Rows are stored with no gap,
// so the end of one acts as the neighbour of the start of the next. That corrupts only the halo.
struct Slab {
  static constexpr size_t kMaxGenerations = 16;  // The halo's height. Its width is one word.
  static constexpr size_t kMaxRows = 128;        // Without the halo.
  static constexpr size_t kMaxWords = 70;        // Without the halo.
  static constexpr size_t kVectorWords = 8;

  struct alignas(CpuCircuit::kVectorBytes) Plane {
    // With a vector to spare at both ends.
    std::array<uint64_t, (kMaxWords + 2) * (kMaxRows + 2 * kMaxGenerations) + 2 * kVectorWords>
        words;
  };

  static size_t PlanesOfStorage(int planes) { return 2 * planes + 2; }

  uint64_t* Row(size_t plane, size_t y) const {
    return &storage[plane].words[kVectorWords + y * pitch];
  }

  // The cells' planes, as many again for the next generation, and two for shifted copies.
  std::span<Plane> storage;
  // The size in words and rows, including the halo.
  size_t pitch;  // A multiple of kVectorWords.
  size_t rows;
  // Cells outside these rows and columns are beyond the edge of a bounded plane, and stay dead.
  size_t first_inside_row;
  size_t end_inside_row;
  std::array<uint64_t, kMaxWords + 2> inside_columns;
};

// Steps the cells in the first planes of `storage`, and returns the index of the result's first
// plane. Cells within `generations` of the slab's edges are not valid.
size_t StepSlab(const CpuRule& rule, bool is_odd, size_t generations, const Slab& slab);

}  // namespace quern::life
