#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "backends/cpu/host_buffer.h"
#include "kernels/life/simd/patch.h"

namespace quern::life {

// The tiles that exist, linked to their neighbours. Tile 0 stands for all that do not, and is
// empty.
class TileMap {
 public:
  using Id = uint32_t;
  static constexpr int kSelf = 4;

  struct Tile {
    std::array<Id, 9> around;  // Three by three, in reading order.
    bool is_awake;
    int64_t x;
    int64_t y;
  };

  explicit TileMap(int planes) : words_(size_t{kTileSide} * planes), tiles_(1), sides_(1) {}

  // Ids are below this. Those of tiles that have been removed are not `around[kSelf]`.
  Id end() const { return tiles_.size(); }
  size_t size() const { return ids_.size(); }
  Tile& operator[](Id id) { return tiles_[id]; }

  // A tile has two sides, so that it can be stepped while its neighbours still read it. Making a
  // tile may move them.
  uint64_t* cells(Id id) { return Side(2 * size_t{id} + sides_[id]); }
  uint64_t* spare_cells(Id id) { return Side(2 * size_t{id} + 1 - sides_[id]); }
  void Flip(Id id) { sides_[id] ^= 1; }

  // Makes an empty one if there is none.
  absl::StatusOr<Id> TileAt(int64_t x, int64_t y);
  // The tile is empty.
  void Remove(Id id);

 private:
  uint64_t* Side(size_t index) { return cells_.As<uint64_t>().data() + index * words_; }

  size_t words_;
  std::vector<Tile> tiles_;
  std::vector<uint8_t> sides_;  // Apart from the tiles, since every neighbour reads them.
  HostBuffer cells_;
  std::vector<Id> unused_;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, Id> ids_;
};

}  // namespace quern::life
