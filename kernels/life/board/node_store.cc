#include "kernels/life/board/node_store.h"

#include <vector>

#include "base/errors.h"
#include "base/work_context.h"

namespace quern::life {
namespace {

constexpr size_t kRowsPerWord = 4;

uint64_t WordAt(const uint16_t* rows) {
  uint64_t word = 0;
  std::memcpy(&word, rows, sizeof word);
  return word;
}

// Replaces each nonzero mark with a new id, counting from 1.
void NumberInOrder(std::span<SquareId> marks) {
  SquareId last = 0;
  for (SquareId& mark : marks) mark = mark != 0 ? ++last : 0;
}

}  // namespace

absl::Status NodeStore::Grow(size_t nodes, size_t leaves) {
  const size_t bytes = nodes_.BytesAfterReserving(nodes) + leaves_.BytesAfterReserving(leaves);
  if (bytes > max_bytes_) return OutOfMemory("HashLife", bytes, max_bytes_);
  RETURN_IF_ERROR(nodes_.Reserve(nodes));
  return leaves_.Reserve(leaves);
}

uint32_t NodeStore::HashOf(const uint16_t* rows) const {
  uint64_t hash = 0;
  for (size_t i = 0; i < leaf_rows(); i += 2 * kRowsPerWord) {
    hash = (hash + Mix(WordAt(rows + i), WordAt(rows + i + kRowsPerWord))) * 0xBF58476D1CE4E5B9;
  }
  return hash >> 32;
}

SquareId NodeStore::AddLeaf(const uint16_t* rows) {
  const auto equals = [&](SquareId id) {
    uint64_t difference = 0;
    for (size_t i = 0; i < leaf_rows(); i += kRowsPerWord) {
      difference |= WordAt(rows + i) ^ WordAt(leaf(id) + i);
    }
    return difference == 0;
  };
  if (equals(0)) return 0;
  return leaves_.Intern(HashOf(rows), equals, [&](SquareId id) {
    std::copy_n(rows, leaf_rows(), leaves_.records<uint16_t>() + id * leaf_rows());
  });
}

absl::StatusOr<Square> NodeStore::Padded(Square square) {
  RETURN_IF_ERROR(Reserve(5));
  const auto [a, b, c, d] = node(square.id).quadrants;
  const Quadrants quadrants =
      JoinEach<4>({{{0, 0, 0, a}, {0, 0, b, 0}, {0, c, 0, 0}, {d, 0, 0, 0}}}, square.level);
  return Square{Join(quadrants, square.level + 1), square.level + 1};
}

absl::StatusOr<Square> NodeStore::Trimmed(Square square) {
  while (square.level > kLeafLevel + 1) {
    RETURN_IF_ERROR(Reserve(1));
    const Quadrants quadrants = node(square.id).quadrants;
    for (int outer = 0; outer < 4; ++outer) {
      for (int inner = 0; inner < 4; ++inner) {
        if (inner != 3 - outer && node(quadrants[outer]).quadrants[inner] != 0) return square;
      }
    }
    --square.level;
    square.id = Join(CentreQuadrants(quadrants), square.level);
  }
  return square;
}

absl::Status NodeStore::Collect(Roots roots, bool keeps_results) {
  ASSIGN_OR_RETURN(
      HostBuffer buffer,
      HostBuffer::Allocate((size_t{nodes_.size()} + leaves_.size()) * sizeof(SquareId)));
  const std::span<SquareId> node_ids = buffer.As<SquareId>().first(nodes_.size());
  const std::span<SquareId> leaf_ids = buffer.As<SquareId>().subspan(nodes_.size());
  const auto ids_at = [&](int level) { return level == kLeafLevel ? leaf_ids : node_ids; };

  std::vector<SquareId> unvisited;
  const auto mark = [&](SquareId id, int level) {
    if (id == 0 || id == kUnknown || std::exchange(ids_at(level)[id], 1) != 0) return;
    if (level > kLeafLevel) unvisited.push_back(id);
  };
  roots([&](SquareId& id, int level) { mark(id, level); });
  while (!unvisited.empty()) {
    YieldAfter();
    const Node& visited = node(unvisited.back());
    unvisited.pop_back();
    for (const SquareId quadrant : visited.quadrants) mark(quadrant, visited.level - 1);
    if (keeps_results) mark(visited.result, visited.level - 1);
  }

  NumberInOrder(node_ids);
  NumberInOrder(leaf_ids);
  const auto renumber = [&](SquareId& id, int level) {
    if (id != 0 && id != kUnknown) id = ids_at(level)[id] != 0 ? ids_at(level)[id] : kUnknown;
  };
  roots(renumber);
  for (SquareId id = 1; id < nodes_.size(); ++id) {
    if (node_ids[id] == 0) continue;
    YieldAfter();
    Node& kept = node(id);
    for (SquareId& quadrant : kept.quadrants) renumber(quadrant, kept.level - 1);
    renumber(kept.result, kept.level - 1);
    renumber(kept.short_result, kept.level - 1);
  }
  nodes_.Renumber(node_ids,
                  [&](SquareId id) { return HashOf(node(id).quadrants, node(id).level); });
  leaves_.Renumber(leaf_ids, [&](SquareId id) { return HashOf(leaf(id)); });

  return absl::OkStatus();
}

}  // namespace quern::life
