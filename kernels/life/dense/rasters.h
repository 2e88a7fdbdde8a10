#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/gpu.h"
#include "base/arithmetic.h"
#include "kernels/life/board/raster.h"

namespace quern::life {

// The shape of every Life kernel that has a thread for each item.
inline LaunchShape ThreadForEach(size_t items, size_t planes = 1) {
  constexpr size_t kThreads = 256;
  return {.blocks = DivideRoundingUp(items, kThreads), .threads = kThreads, .block_rows = planes};
}

// Draws, cuts and counts rasters on one device, where the results stay.
class Rasters {
 public:
  static absl::StatusOr<Rasters> On(Device& device);

  absl::StatusOr<Raster> Draw(const Soup& soup, int planes) const;

  // The cells of `frame`, which are dead where it passes the raster's.
  absl::StatusOr<Raster> Crop(const Raster& raster, const Box& frame) const;

  // Fills in the census.
  absl::StatusOr<Raster> Count(Raster raster) const;

  // tally_square for each square of `area`, in reading order.
  absl::StatusOr<std::vector<u64>> Tally(const Raster& raster, const Box& area, u32 scale) const;

 private:
  explicit Rasters(Device& device) : device_(&device) {}

  // Makes the words of a raster by a kernel that is given them, or else by a function.
  absl::StatusOr<Raster> Fill(
      Raster raster,
      absl::FunctionRef<absl::Status(Gpu&, const LaunchShape&, const Buffer&)> launch,
      absl::FunctionRef<u64(u32 plane, i64 word, i64 row)> word_of) const;

  Device* device_;
  std::shared_ptr<Program> program_;
};

}  // namespace quern::life
