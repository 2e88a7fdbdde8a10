#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/life/simd/cpu_rule.h"

namespace quern::life {

// A piece of a raster with a halo around it, small enough to stay in a core's cache for all the
// generations of a pass. Rows follow each other with no gap, so the end of one is taken for the
// neighbour of the next, which spoils only the halo.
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
  // With the halo.
  size_t pitch;  // A multiple of kVectorWords.
  size_t rows;
  // Cells outside these rows and columns lie off a plane's edge, and stay dead.
  size_t first_inside_row;
  size_t end_inside_row;
  std::array<uint64_t, kMaxWords + 2> inside_columns;
};

// Advances the first planes, and returns the first of those that hold the result. That is right
// except within `generations` cells of the slab's edges.
size_t StepSlab(const CpuRule& rule, bool is_odd, size_t generations, const Slab& slab);

}  // namespace quern::life
