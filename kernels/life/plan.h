#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/life/picture.h"
#include "kernels/life/simulation.h"

// What a caller asks of a run, and what it gets.
namespace quern::life {

inline constexpr size_t kMaxGenerationBits = 8192;

struct Start {
  // With a soup, only its rule and its generation count.
  Board board;
  std::optional<Soup> soup;
  // From the Outcome whose board this is, on the same engine. It remembers what it has learnt.
  std::unique_ptr<Simulation> simulation;

  Box Bounds() const { return soup ? Centred(soup->width, soup->height) : board.Bounds(); }
};

// How much to keep of a generation, besides its numbers.
enum class Detail : uint8_t { kNone, kCells, kPicture };

struct Plan {
  mpz_class generations;
  Method method = Method::kAutomatic;
  size_t hashlife_bytes = 0;  // If 0, a third of what the host allows.

  Detail result_detail = Detail::kNone;
  // Unless it is 0, the start, every so many generations and the end are sampled.
  mpz_class interval;
  Detail sample_detail = Detail::kNone;
  bool samples_start = true;
  // Whether the samples' pictures must all have one view, which may take a second run to find.
  bool shares_view = false;

  std::optional<Box> window;  // Cells and pictures leave out what is outside.
  uint32_t picture_side = 1024;

  // How many generations past the end to look for the result to repeat.
  uint64_t max_period = 0;
};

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

struct Outcome {
  Board board;
  Method method = Method::kAutomatic;  // Only so if no generation was asked for.
  Sample result;
  std::vector<Sample> samples;
  Cycle cycle;
  std::unique_ptr<Simulation> simulation;  // Null unless it stands at `board`.
};

}  // namespace quern::life
