#pragma once

// Operations on rasters other than stepping: making soups, cropping and counting.

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/gpu.h"
#include "base/arithmetic.h"
#include "kernels/life/board/raster.h"

namespace quern::life {

// The launch shape for a Life kernel with one thread for each item of each plane.
inline LaunchShape ThreadForEach(size_t items, size_t planes = 1) {
  constexpr size_t kThreads = 256;
  return {.blocks = DivideRoundingUp(items, kThreads), .threads = kThreads, .block_rows = planes};
}

// Runs on one device, and leaves the rasters that it makes there.
class RasterOps {
 public:
  static absl::StatusOr<RasterOps> On(Device& device);

  absl::StatusOr<Raster> MakeSoup(const Soup& soup, int planes) const;

  // The cells of `frame`. Any that lie outside the raster are dead.
  absl::StatusOr<Raster> Crop(const Raster& raster, const Box& frame) const;

  // Fills in `stats`.
  absl::StatusOr<Raster> WithStats(Raster raster) const;

  // square_value (cells.h) of each square of side 2^scale in `area`, in reading order.
  absl::StatusOr<std::vector<u64>> SquareValues(const Raster& raster, const Box& area,
                                                u32 scale) const;

 private:
  explicit RasterOps(Device& device) : device_(&device) {}

  // Makes the words of `raster`, with `launch` on a GPU or `word_of` on the CPU.
  absl::StatusOr<Raster> Fill(
      Raster raster,
      absl::FunctionRef<absl::Status(Gpu&, const LaunchShape&, const Buffer&)> launch,
      absl::FunctionRef<u64(u32 plane, i64 word, i64 row)> word_of) const;

  Device* device_;
  std::shared_ptr<Program> program_;
};

}  // namespace quern::life
