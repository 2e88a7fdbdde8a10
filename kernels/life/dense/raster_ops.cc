#include "kernels/life/dense/raster_ops.h"

#include <algorithm>
#include <numeric>

#include "backends/cpu/cpu.h"
#include "base/bulk_memory.h"
#include "base/work_context.h"
#include "kernels/life/dense/raster_ops_source.h"

namespace quern::life {
namespace {

void ForEachRow(Cpu& cpu, int64_t rows, int64_t words_per_row,
                absl::FunctionRef<void(int64_t row, size_t worker)> visit) {
  const int64_t band = DivideRoundingUp(int64_t{1} << 14, std::max<int64_t>(words_per_row, 1));
  cpu.threads().ParallelFor(DivideRoundingUp(rows, band), [&](int64_t index, size_t worker) {
    for (int64_t row = index * band; row < std::min(rows, (index + 1) * band); ++row) {
      visit(row, worker);
    }
  });
}

i64 Offset(const mpz_class& place, const mpz_class& origin) {
  return mpz_class(place - origin).get_si();
}

}  // namespace

absl::StatusOr<RasterOps> RasterOps::On(Device& device) {
  RasterOps rasters(device);
  if (Gpu* gpu = device.AsGpu()) {
    ASSIGN_OR_RETURN(rasters.program_, gpu->programs().Get({std::string(kRasterOpsSource)}));
  }
  return rasters;
}

absl::StatusOr<Raster> RasterOps::Fill(
    Raster raster, absl::FunctionRef<absl::Status(Gpu&, const LaunchShape&, const Buffer&)> launch,
    absl::FunctionRef<u64(u32, i64, i64)> word_of) const {
  ASSIGN_OR_RETURN(const size_t bytes, RasterBytes(raster.frame, raster.planes));
  const int64_t pitch = row_words(raster.width());
  const int64_t height = raster.height();
  if (Gpu* gpu = device_->AsGpu()) {
    ASSIGN_OR_RETURN(Buffer words, gpu->Allocate(bytes));
    RETURN_IF_ERROR(launch(*gpu, ThreadForEach(pitch * height, raster.planes), words));
    raster.words = std::make_shared<ResidentData>(*gpu, std::move(words), bytes);
  } else {
    ASSIGN_OR_RETURN(HostBuffer words, HostBuffer::Allocate(bytes));
    ForEachRow(*device_->AsCpu(), raster.planes * height, pitch, [&](int64_t row, size_t) {
      u64* const to = &words.As<u64>()[row * pitch];
      for (int64_t i = 0; i < pitch; ++i) to[i] = word_of(row / height, i, row % height);
    });
    raster.words = std::make_shared<ResidentData>(std::move(words));
  }
  return WithStats(std::move(raster));
}

absl::StatusOr<Raster> RasterOps::MakeSoup(const Soup& soup, int planes) const {
  const u32 width = soup.width;
  const u32 height = soup.height;
  return Fill(
      {Centred(width, height), planes},
      [&](Gpu& gpu, const LaunchShape& shape, const Buffer& words) {
        return gpu.stream().Launch(*program_, "make_soup", shape,
                                   {words, width, height, soup.seed, soup.density});
      },
      [&](u32 plane, i64 word, i64 row) {
        return plane > 0
                   ? 0
                   : random_word(soup.seed, soup.density, width, row * row_words(width) + word);
      });
}

absl::StatusOr<Raster> RasterOps::Crop(const Raster& raster, const Box& frame) const {
  if (frame == raster.frame) return raster;
  const i64 left = Offset(frame.left, raster.frame.left);
  const i64 top = Offset(frame.top, raster.frame.top);
  const Raster cropped{frame, raster.planes};
  const u32 width = cropped.width();
  RasterView view{};
  if (device_->AsCpu() != nullptr) {
    ASSIGN_OR_RETURN(view, raster.OnHost());
  }
  return Fill(
      cropped,
      [&](Gpu& gpu, const LaunchShape& shape, const Buffer& words) -> absl::Status {
        ASSIGN_OR_RETURN(const Buffer* from, raster.words->On(gpu));
        return gpu.stream().Launch(
            *program_, "crop", shape,
            {*from, raster.width(), raster.height(), left, top, words, width, cropped.height()});
      },
      [&](u32 plane, i64 word, i64 row) {
        return word_at(view, plane, left + 64 * word, top + row) & columns_within(width, word);
      });
}

absl::StatusOr<Raster> RasterOps::WithStats(Raster raster) const {
  const u32 pitch = row_words(raster.width());
  std::vector<CellStats> parts;
  if (Gpu* gpu = device_->AsGpu()) {
    LaunchShape shape = ThreadForEach(size_t{pitch} * raster.height());
    shape.blocks = std::min(shape.blocks, 8 * gpu->info().compute_units);
    shape.shared_bytes = shape.threads * sizeof(CellStats);
    parts.resize(shape.blocks);
    ASSIGN_OR_RETURN(const Buffer* words, raster.words->On(*gpu));
    ASSIGN_OR_RETURN(const Buffer block_stats, gpu->Allocate(std::span(parts).size_bytes()));
    RETURN_IF_ERROR(gpu->stream().Launch(
        *program_, "compute_stats", shape,
        {*words, raster.width(), raster.height(), raster.planes, block_stats}));
    RETURN_IF_ERROR(gpu->stream().Read(block_stats, parts));
  } else {
    ASSIGN_OR_RETURN(const RasterView view, raster.OnHost());
    parts.assign(device_->AsCpu()->threads().size(), empty_stats());
    ForEachRow(*device_->AsCpu(), view.height, pitch, [&](int64_t row, size_t worker) {
      CellStats stats = parts[worker];
      for (u32 i = 0; i < pitch; ++i) stats = merge_stats(stats, stats_of_word(view, i, row));
      parts[worker] = stats;
    });
  }
  raster.stats = std::accumulate(parts.begin(), parts.end(), empty_stats(), merge_stats);
  return raster;
}

absl::StatusOr<std::vector<u64>> RasterOps::SquareValues(const Raster& raster, const Box& area,
                                                         u32 scale) const {
  const i64 left = Offset(area.left, raster.frame.left);
  const i64 top = Offset(area.top, raster.frame.top);
  const u32 across = area.width.get_ui() >> scale;
  const u32 down = area.height.get_ui() >> scale;
  std::vector<u64> values = ZerosYielding<u64>(size_t{across} * down);
  if (Gpu* gpu = device_->AsGpu()) {
    ASSIGN_OR_RETURN(const Buffer* words, raster.words->On(*gpu));
    ASSIGN_OR_RETURN(const Buffer result, gpu->Allocate(std::span(values).size_bytes()));
    RETURN_IF_ERROR(gpu->stream().Launch(*program_, "square_values", ThreadForEach(values.size()),
                                         {*words, raster.width(), raster.height(), raster.planes,
                                          left, top, scale, across, down, result}));
    RETURN_IF_ERROR(gpu->stream().Read(result, values));
    return values;
  }
  ASSIGN_OR_RETURN(const RasterView view, raster.OnHost());
  ForEachRow(*device_->AsCpu(), down, int64_t{across} << scale, [&](int64_t y, size_t) {
    for (int64_t x = 0; x < across; ++x) {
      values[y * across + x] = square_value(view, left + (x << scale), top + (y << scale), scale);
    }
  });
  return values;
}

}  // namespace quern::life
