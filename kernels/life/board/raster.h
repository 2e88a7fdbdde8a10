#pragma once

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
  Census census = empty_census();  // Relative to the frame.

  u32 width() const { return frame.width.get_ui(); }
  u32 height() const { return frame.height.get_ui(); }

  // The smallest box around the cells that are not dead.
  Box Bounds() const;

  // Valid while `words` lives.
  absl::StatusOr<RasterView> OnHost() const;

  static absl::StatusOr<Raster> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;
};

// An error if a side is too long for a raster.
absl::StatusOr<size_t> RasterBytes(const Box& frame, int planes);

// The cells from (x, y) to the right that have one state.
struct Run {
  int64_t x;
  int64_t y;
  int64_t length;
  unsigned state;

  bool operator==(const Run&) const = default;
};

inline Census CensusOf(const Run& run) {
  return Census(run.length, run.x, run.y, run.x + run.length - 1, run.y);
}

// Makes a raster on the host from runs that do not overlap.
class RasterBuilder {
 public:
  static absl::StatusOr<RasterBuilder> Create(const Box& frame, int planes);

  // The run lies within the frame, and its place is relative to that.
  void Add(const Run& run);
  // The same for the live cells among 64, which lie within the frame.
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

// Gives each side of 0 the length of the grid's, and checks that the soup fits.
absl::StatusOr<Soup> FitSoup(Soup soup, const Grid& grid);

}  // namespace quern::life
