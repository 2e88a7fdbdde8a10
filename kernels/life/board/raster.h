#pragma once

// The dense form of a pattern, with a bit for each cell of a rectangle, and random soups.

#include <memory>

#include "absl/status/statusor.h"
#include "backends/resident_data.h"
#include "kernels/life/board/box.h"
#include "kernels/life/board/cells.h"

namespace quern::life {

// Every cell of a rectangle, laid out as cells.h says. Copies share the cells, which never change.
struct Raster {
  Box frame;
  int planes = 1;
  std::shared_ptr<const ResidentData> words;
  CellStats stats = empty_stats();  // Relative to the frame.

  u32 width() const { return frame.width.get_ui(); }
  u32 height() const { return frame.height.get_ui(); }

  // The smallest box around the cells that are not dead.
  Box Bounds() const;

  // Valid while `words` lives.
  absl::StatusOr<RasterView> OnHost() const;

  static absl::StatusOr<Raster> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;
};

// The size of a raster's words, or an error if a side is too long.
absl::StatusOr<size_t> RasterBytes(const Box& frame, int planes);

// `length` cells of one state, from (x, y) rightwards.
struct Run {
  int64_t x;
  int64_t y;
  int64_t length;
  unsigned state;

  bool operator==(const Run&) const = default;
};

inline CellStats StatsOf(const Run& run) {
  return CellStats(run.length, run.x, run.y, run.x + run.length - 1, run.y);
}

// Makes a raster on the host from runs that do not overlap.
class RasterBuilder {
 public:
  static absl::StatusOr<RasterBuilder> Create(const Box& frame, int planes);

  // The run's coordinates are relative to the frame, and it must lie within it.
  void Add(const Run& run);
  // Sets the live cells among the 64 from (x, y) on. Those must lie within the frame.
  void AddLive(int64_t x, int64_t y, u64 cells);
  Raster Finish() &&;

 private:
  RasterBuilder(Raster raster, HostBuffer words)
      : raster_(std::move(raster)), words_(std::move(words)) {}

  Raster raster_;
  HostBuffer words_;
};

// Random cells, the same on every device, in a rectangle that is centred on the origin.
struct Soup {
  uint64_t seed = 0;
  uint32_t density = 1 << (DENSITY_BITS - 1);  // In units of 2^-DENSITY_BITS.
  int64_t width = 0;
  int64_t height = 0;
};

// Replaces a side of 0 with that of the grid, and checks that the soup fits.
absl::StatusOr<Soup> FitSoup(Soup soup, const Grid& grid);

}  // namespace quern::life
