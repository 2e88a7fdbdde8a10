#include "kernels/life/board/raster.h"

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/life/rules/rule.h"

namespace quern::life {

Box Raster::Bounds() const {
  if (stats.population == 0) return {};
  return {frame.left + stats.left, frame.top + stats.top, stats.right - stats.left + 1,
          stats.bottom - stats.top + 1};
}

absl::StatusOr<RasterView> Raster::OnHost() const {
  ASSIGN_OR_RETURN(const std::span<const u64> on_host, words->OnHost<u64>());
  return RasterView{on_host.data(), width(), height(), static_cast<u32>(planes)};
}

absl::StatusOr<Raster> Raster::Load(ArchiveReader& archive) {
  Raster raster{GetBox(archive)};
  CellStats& stats = raster.stats;
  archive.Get(raster.planes, stats.population, stats.left, stats.top, stats.right, stats.bottom);
  ASSIGN_OR_RETURN(raster.words, ResidentData::Load(archive));
  return raster;
}

absl::Status Raster::Save(ArchiveWriter& archive) const {
  PutBox(archive, frame);
  archive.Put(planes, stats.population, stats.left, stats.top, stats.right, stats.bottom);
  return words->Save(archive);
}

absl::StatusOr<size_t> RasterBytes(const Box& frame, int planes) {
  if (frame.longer_side() > kMaxSide) {
    return InvalidInput("pattern", absl::StrCat("it spans ", Describe(frame),
                                                ", and a dense board's side may have ", kMaxSide,
                                                "; use HashLife, on no grid"));
  }
  return planes * row_words(frame.width.get_ui()) * frame.height.get_ui() * sizeof(u64);
}

absl::StatusOr<RasterBuilder> RasterBuilder::Create(const Box& frame, int planes) {
  ASSIGN_OR_RETURN(const size_t bytes, RasterBytes(frame, planes));
  ASSIGN_OR_RETURN(HostBuffer words, HostBuffer::Allocate(bytes));
  return RasterBuilder({frame, planes}, std::move(words));
}

void RasterBuilder::Add(const Run& run) {
  YieldAfter(1 + run.length / 1024);
  const int64_t end = run.x + run.length;
  for (int64_t plane = 0; plane < raster_.planes; ++plane) {
    if ((BitsOfState(run.state) >> plane & 1) == 0) continue;
    u64* row = &words_.As<u64>()[(plane * raster_.height() + run.y) * row_words(raster_.width())];
    for (int64_t word = run.x / 64; 64 * word < end; ++word) {
      row[word] |= columns_within(end, word) & ~columns_within(run.x, word);
    }
  }
  raster_.stats = merge_stats(raster_.stats, StatsOf(run));
}

void RasterBuilder::AddLive(int64_t x, int64_t y, u64 cells) {
  YieldAfter();
  u64* word = &words_.As<u64>()[y * row_words(raster_.width()) + x / 64];
  word[0] |= cells << x % 64;
  if (const u64 rest = cells >> 1 >> (63 - x % 64); rest != 0) word[1] |= rest;
  raster_.stats = merge_stats(raster_.stats, stats_of_cells(cells, x, y));
}

Raster RasterBuilder::Finish() && {
  raster_.words = std::make_shared<ResidentData>(std::move(words_));
  return std::move(raster_);
}

absl::StatusOr<Soup> FitSoup(Soup soup, const Grid& grid) {
  for (const auto& [side, size] :
       {std::pair(&soup.width, grid.x.size), {&soup.height, grid.y.size}}) {
    if (*side == 0) *side = size;
    if (*side == 0) {
      return InvalidInput("request",
                          "a random board needs a size, or a grid as in B3/S23:T256,256");
    }
    if (const int64_t most = size > 0 ? size : kMaxSide; *side > most) {
      return InvalidInput("request", absl::StrCat("a side of the random board has ", *side,
                                                  " cells, and there is room for ", most));
    }
  }
  return soup;
}

}  // namespace quern::life
