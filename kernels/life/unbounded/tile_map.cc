#include "kernels/life/unbounded/tile_map.h"

#include <algorithm>

namespace quern::life {

absl::StatusOr<TileMap::Id> TileMap::TileAt(int64_t x, int64_t y) {
  if (const auto found = ids_.find({x, y}); found != ids_.end()) return found->second;
  if (unused_.empty()) {
    if (const size_t bytes = 2 * (tiles_.size() + 1) * words_ * sizeof(uint64_t);
        bytes > cells_.size()) {
      ASSIGN_OR_RETURN(HostBuffer more, HostBuffer::Allocate(2 * bytes));
      std::ranges::copy(cells_.As<uint64_t>(), more.As<uint64_t>().begin());
      cells_ = std::move(more);
    }
    unused_.push_back(end());
    tiles_.emplace_back();
    current_buffers_.emplace_back();
  }
  const Id id = unused_.back();
  unused_.pop_back();
  ids_[{x, y}] = id;
  tiles_[id] = {.x = x, .y = y};
  for (int i = 0; i < 9; ++i) {
    const auto neighbour = ids_.find({x + i % 3 - 1, y + i / 3 - 1});
    if (neighbour == ids_.end()) continue;
    tiles_[id].around[i] = neighbour->second;
    tiles_[neighbour->second].around[8 - i] = id;
  }
  return id;
}

void TileMap::Remove(Id id) {
  const Tile tile = tiles_[id];
  for (int i = 0; i < 9; ++i) tiles_[tile.around[i]].around[8 - i] = 0;
  ids_.erase({tile.x, tile.y});
  unused_.push_back(id);
}

}  // namespace quern::life
