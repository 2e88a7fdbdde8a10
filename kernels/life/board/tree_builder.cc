#include "kernels/life/board/tree_builder.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"

namespace quern::life {

void TreeBuilder::Add(int64_t x, int64_t y, const uint16_t* rows) {
  YieldAfter();
  if (status_.ok()) status_ = store_.Reserve(1);
  if (!status_.ok()) return;
  if (const SquareId id = store_.AddLeaf(rows); id != 0) squares_.push_back({x, y, id});
}

absl::StatusOr<Tree> TreeBuilder::Finish() && {
  RETURN_IF_ERROR(status_);
  if (squares_.empty()) return Tree::Of(store_, {});
  const auto [left, right] = std::ranges::minmax(squares_, {}, &Placed::x);
  const auto [top, bottom] = std::ranges::minmax(squares_, {}, &Placed::y);
  const mpz_class extent =
      abs(origin_.x) + abs(origin_.y) +
      kLeafSide * mpz_class(2 + std::max({-left.x, right.x, -top.y, bottom.y}));
  const int root_level = static_cast<int>(BitWidth(extent)) + 1;
  if (root_level > kMaxLevel) {
    return InvalidInput("pattern", absl::StrCat("it lies beyond 2^", kMaxLevel - 1));
  }

  // Coordinates stay relative to the square that holds the origin. At each level, one bit of
  // `from_root` says which quadrant of its parent that square is.
  const mpz_class half = mpz_class(1) << (root_level - 1);
  const Point from_root = {origin_.x + half, origin_.y - kLatticeTop + half};
  for (int level = kLeafLevel; level < root_level; ++level) {
    absl::flat_hash_map<std::pair<int64_t, int64_t>, Quadrants> parents(squares_.size() / 2);
    for (const Placed& square : squares_) {
      YieldAfter();
      const int64_t x = square.x + BitOf(from_root.x, level);
      const int64_t y = square.y + BitOf(from_root.y, level);
      parents[{x >> 1, y >> 1}][2 * (y & 1) + (x & 1)] = square.id;
    }
    squares_.clear();
    RETURN_IF_ERROR(store_.Reserve(parents.size()));
    for (const auto& [place, quadrants] : parents) {
      YieldAfter();
      squares_.push_back({place.first, place.second, store_.Join(quadrants, level + 1)});
    }
  }
  return Tree::Of(store_, {squares_.front().id, root_level});
}

Canvas::Canvas(int planes, const Point& origin)
    : planes_(planes),
      corner_(LatticeCorner(origin.x, origin.y, kLeafLevel)),
      dx_(mpz_class(origin.x - corner_.x).get_si()),
      dy_(mpz_class(origin.y - corner_.y).get_si()) {}

absl::StatusOr<uint16_t*> Canvas::LeafAt(int64_t x, int64_t y) {
  const size_t leaf_rows = size_t{kLeafSide} * planes_;
  const size_t offset = offsets_.try_emplace({x, y}, offsets_.size() * leaf_rows).first->second;
  if (offsets_.size() > kMaxLeaves) {
    return InvalidInput("pattern", absl::StrCat("its cells touch more than ", kMaxLeaves,
                                                " squares of 16 by 16; save it as macrocell"));
  }
  if (offset == rows_.As<uint16_t>().size()) {
    ASSIGN_OR_RETURN(HostBuffer more,
                     HostBuffer::Allocate(std::max(2 * offset, leaf_rows) * sizeof(uint16_t)));
    std::ranges::copy(rows_.As<uint16_t>(), more.As<uint16_t>().begin());
    rows_ = std::move(more);
  }
  return &rows_.As<uint16_t>()[offset];
}

absl::Status Canvas::Add(const Run& run) {
  const int64_t y = run.y + dy_;
  const int64_t end = run.x + dx_ + run.length;
  for (int64_t x = run.x + dx_; x < end;) {
    YieldAfter();
    const int64_t column = x & (kLeafSide - 1);
    const int64_t count = std::min(end - x, kLeafSide - column);
    ASSIGN_OR_RETURN(uint16_t* const rows, LeafAt(x >> kLeafLevel, y >> kLeafLevel));
    for (int64_t plane = 0; plane < planes_; ++plane) {
      if (BitsOfState(run.state) >> plane & 1) {
        rows[plane * kLeafSide + (y & (kLeafSide - 1))] |= ((1U << count) - 1) << column;
      }
    }
    x += count;
  }
  return absl::OkStatus();
}

absl::StatusOr<Tree> Canvas::Finish() && {
  TreeBuilder builder(planes_, corner_);
  for (const auto& [place, offset] : offsets_) {
    builder.Add(place.first, place.second, &rows_.As<uint16_t>()[offset]);
  }
  return std::move(builder).Finish();
}

absl::StatusOr<Tree> TreeOf(const Raster& raster) {
  const Box bounds = raster.Bounds();
  const Point corner = LatticeCorner(bounds.left, bounds.top, kLeafLevel);
  TreeBuilder builder(raster.planes, corner);
  if (bounds.empty()) return std::move(builder).Finish();
  ASSIGN_OR_RETURN(const RasterView view, raster.OnHost());
  const int64_t left = mpz_class(corner.x - raster.frame.left).get_si();
  const int64_t top = mpz_class(corner.y - raster.frame.top).get_si();
  LeafRows rows;
  for (int64_t y = 0; top + kLeafSide * y <= raster.stats.bottom; ++y) {
    for (int64_t x = 0; left + kLeafSide * x <= raster.stats.right; ++x) {
      for (int i = 0; i < raster.planes * kLeafSide; ++i) {
        rows[i] =
            word_at(view, i / kLeafSide, left + kLeafSide * x, top + kLeafSide * y + i % kLeafSide);
      }
      builder.Add(x, y, rows.data());
    }
  }
  return std::move(builder).Finish();
}

}  // namespace quern::life
