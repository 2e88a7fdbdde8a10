#pragma once

// Encodes pictures of patterns as PNG and animated GIF.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace quern::life {

// A grid of dots, in reading order. Shade 0 is the background, and 1 to 255 go from faint to
// bright.
struct Picture {
  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<uint8_t> shades;
};

// How many pixels a side each dot gets in an image of at most `max_side`.
uint32_t ZoomFor(const Picture& picture, uint32_t max_side);

absl::StatusOr<std::string> WritePng(const Picture& picture, uint32_t zoom);

// An animation that loops. All frames must have the same size.
absl::StatusOr<std::string> WriteGif(std::span<const Picture> frames, uint32_t zoom);

}  // namespace quern::life
