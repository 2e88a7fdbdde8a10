// Reads and writes NumPy's .npy files, in versions 1 to 3 of the format.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace quern::cli {

struct NpyType {
  bool operator==(const NpyType&) const = default;

  char kind;    // NumPy's letter: 'f', 'i' or 'u'.
  size_t size;  // In bytes.
};

struct NpyArray {
  NpyType type;  // Of 4 or 8 bytes. Narrower numbers are widened, and booleans become u32.
  std::vector<uint64_t> shape;
  std::string elements;  // Little-endian and row by row, whatever the file's order.
};

bool IsNpy(std::string_view file);
absl::StatusOr<NpyArray> ReadNpy(std::string file);

// What comes before the little-endian elements of an array with one dimension.
std::string NpyHeader(NpyType type, uint64_t length);

}  // namespace quern::cli
