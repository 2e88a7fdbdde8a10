#pragma once

// The tiles of the sparse algorithm, found by position and linked to their neighbours.

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "backends/cpu/host_buffer.h"
#include "kernels/life/simd/patch.h"

namespace quern::life {

// Tile 0 is empty, and stands for every tile that does not exist.
class TileMap {
 public:
  using Id = uint32_t;
  static constexpr int kSelf = 4;

  struct Tile {
    std::array<Id, 9> around;  // Three by three, in reading order.
    bool is_active;
    int64_t x;
    int64_t y;
  };

  explicit TileMap(int planes)
      : words_(size_t{kTileSide} * planes), tiles_(1), current_buffers_(1) {}

  // Ids are below this. An id is in use only if its tile's `around[kSelf]` equals it.
  Id end() const { return tiles_.size(); }
  size_t size() const { return ids_.size(); }
  Tile& operator[](Id id) { return tiles_[id]; }

  // A tile has two buffers, so that it can be stepped while its neighbours still read it. TileAt
  // invalidates these pointers.
  uint64_t* cells(Id id) { return BufferAt(2 * size_t{id} + current_buffers_[id]); }
  uint64_t* spare_cells(Id id) { return BufferAt(2 * size_t{id} + 1 - current_buffers_[id]); }
  void Flip(Id id) { current_buffers_[id] ^= 1; }

  // Makes an empty one if there is none.
  absl::StatusOr<Id> TileAt(int64_t x, int64_t y);
  // The tile must be empty.
  void Remove(Id id);

 private:
  uint64_t* BufferAt(size_t index) { return cells_.As<uint64_t>().data() + index * words_; }

  size_t words_;
  std::vector<Tile> tiles_;
  // Each tile's current buffer. Kept compact, since every neighbour reads it.
  std::vector<uint8_t> current_buffers_;
  HostBuffer cells_;
  std::vector<Id> unused_;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, Id> ids_;
};

}  // namespace quern::life
