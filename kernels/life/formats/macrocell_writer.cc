// macrocell_reader.cc describes the format.

#include <bit>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/life/formats/patterns.h"

namespace quern::life {
namespace {

constexpr size_t kMaxLeaves = size_t{1} << 22;

class SquareWriter {
 public:
  SquareWriter(const Tree& tree, std::string& text) : tree_(tree), text_(text) {}

  void WriteAll() {
    std::vector<uint32_t> numbers;
    numbers.reserve(tree_.leaf_count());
    for (SquareId id = 0; id < tree_.leaf_count(); ++id) {
      numbers.push_back(WritePart(tree_.leaf(id), kLeafLevel, 0, 0));
    }
    for (int level = kLeafLevel + 1; level <= tree_.root().level; ++level) {
      const std::vector<uint32_t> below = std::exchange(numbers, {});
      for (const auto [a, b, c, d] : tree_.nodes(level)) {
        numbers.push_back(WriteNode(level, {below[a], below[b], below[c], below[d]}));
      }
    }
  }

 private:
  // These return the square's number in the file, or 0 if it is empty.
  uint32_t WriteNode(int level, const Quadrants& parts) {
    YieldAfter();
    if (parts == Quadrants()) return 0;
    absl::StrAppend(&text_, level, " ", parts[0], " ", parts[1], " ", parts[2], " ", parts[3],
                    "\n");
    return ++written_;
  }

  uint32_t WriteRows(uint64_t rows) {
    if (rows == 0) return 0;
    for (; rows != 0; rows >>= 8, text_ += '$') {
      for (unsigned row = rows & 0xFF; row != 0; row >>= 1) text_ += row & 1 ? '*' : '.';
    }
    text_ += '\n';
    return ++written_;
  }

  // Writes the square at (x, y) within a leaf. The tree deduplicates only whole leaves, so smaller
  // squares are deduplicated here. At level 0 it returns the cell's state.
  uint32_t WritePart(const uint16_t* leaf, int level, int x, int y) {
    YieldAfter();
    if (level == 0) {
      unsigned bits = 0;
      for (int i = 0; i < tree_.planes(); ++i) bits |= (leaf[i * kLeafSide + y] >> x & 1U) << i;
      return StateOfBits(bits);
    }
    if (level == kLeafLevel - 1 && tree_.planes() == 1) {
      uint64_t rows = 0;
      for (int i = 0; i < 8; ++i) rows |= uint64_t{leaf[y + i] >> x & 0xFFU} << 8 * i;
      const auto [entry, is_new] = known_rows_.try_emplace(rows);
      return is_new ? entry->second = WriteRows(rows) : entry->second;
    }
    const int half = 1 << (level - 1);
    Quadrants parts;
    for (int i = 0; i < 4; ++i)
      parts[i] = WritePart(leaf, level - 1, x + i % 2 * half, y + i / 2 * half);
    const auto [entry, is_new] = known_nodes_.try_emplace({level, parts});
    return is_new ? entry->second = WriteNode(level, parts) : entry->second;
  }

  const Tree& tree_;
  std::string& text_;
  uint32_t written_ = 0;
  absl::flat_hash_map<uint64_t, uint32_t> known_rows_;
  absl::flat_hash_map<std::pair<int, Quadrants>, uint32_t> known_nodes_;
};

}  // namespace

absl::StatusOr<std::string> WriteMacrocell(const Board& board) {
  const Box bounds = board.Bounds();
  const mpz_class leaves =
      board.tree() != nullptr
          ? mpz_class(board.tree()->leaf_count())
          : std::min<mpz_class>(board.Population(), bounds.width * bounds.height >> 2 * kLeafLevel);
  if (leaves > kMaxLeaves) {
    return InvalidInput(
        "request", absl::StrCat("the result has up to ", leaves.get_str(),
                                " different squares of 16 by 16, and macrocell output may have ",
                                kMaxLeaves, "; ask for a window or a picture"));
  }
  ASSIGN_OR_RETURN(const Tree tree, board.AsTree());
  std::string text = absl::StrCat("[M2] (Quern)\n#R ", FormatRule(board.rule), "\n#G ",
                                  board.generation.get_str(), "\n");
  SquareWriter(tree, text).WriteAll();
  return text;
}

}  // namespace quern::life
