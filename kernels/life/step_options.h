#pragma once

// The input, options and result of stepping one board.

#include <gmpxx.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/life/picture.h"
#include "kernels/life/simulation.h"

namespace quern::life {

inline constexpr size_t kMaxGenerationBits = 8192;

struct StepInput {
  // If there is a soup, only the board's rule and generation are used.
  Board board;
  std::optional<Soup> soup;
  // Optionally, that of the StepResult that gave `board`, from the same Engine. Reusing it keeps
  // HashLife's memoised results.
  std::unique_ptr<Simulation> simulation;

  Box Bounds() const { return soup ? Centred(soup->width, soup->height) : board.Bounds(); }
};

// What to record of a generation, besides its population and bounds.
enum class Detail : uint8_t { kNone, kCells, kPicture };

struct StepOptions {
  mpz_class generations;
  Algorithm algorithm = Algorithm::kAutomatic;
  size_t hashlife_bytes = 0;  // If 0, a third of what the host allows.

  Detail result_detail = Detail::kNone;
  // If not 0, the start, every `interval` generations and the end are sampled.
  mpz_class interval;
  Detail sample_detail = Detail::kNone;
  bool samples_start = true;
  // Whether all samples' pictures must show the same area. Finding that may take an extra run.
  bool shares_view = false;

  std::optional<Box> window;  // Cells and pictures leave out what is outside.
  uint32_t picture_side = 1024;

  // How many generations past the end to look for the result to repeat.
  uint64_t max_period = 0;
};

// What was recorded of one generation.
struct Sample {
  mpz_class generation;
  mpz_class population;
  Box bounds;
  mpz_class window_population;
  std::optional<Board> cells;
  View view;
  Picture picture;  // Of no size if there is none.
};

// After `period` generations, the pattern is back, moved by (dx, dy).
struct Cycle {
  uint64_t period = 0;  // 0 if none was found.
  int64_t dx = 0;
  int64_t dy = 0;
};

struct StepResult {
  Board board;
  Algorithm algorithm = Algorithm::kAutomatic;  // Stays kAutomatic only if nothing was stepped.
  Sample final_sample;
  std::vector<Sample> samples;
  Cycle cycle;
  std::unique_ptr<Simulation> simulation;  // Null unless its current generation is `board`.
};

}  // namespace quern::life
