#include <bit>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "kernels/life/rle.h"

namespace quern::life {
namespace {

class RunWriter {
 public:
  explicit RunWriter(std::string& text) : text_(text) {}

  void Write(int64_t count, char symbol) {
    constexpr size_t kLineLength = 70;
    if (count == 0) return;
    const absl::AlphaNum number(count);
    const std::string_view digits = count == 1 ? "" : number.Piece();
    if (column_ + digits.size() + 1 > kLineLength) {
      text_ += '\n';
      column_ = 0;
    }
    text_.append(digits).push_back(symbol);
    column_ += digits.size() + 1;
  }

 private:
  std::string& text_;
  size_t column_ = 0;
};

// The first column from `from` on whose cell is `alive`, or the end of the row.
int64_t Find(std::span<const u64> row, int64_t from, bool alive) {
  for (size_t word = from / 64; word < row.size(); ++word) {
    const u64 matches = (alive ? row[word] : ~row[word]) & ~columns_within(from, word);
    if (matches != 0) return 64 * word + std::countr_zero(matches);
  }
  return 64 * row.size();
}

}  // namespace

absl::StatusOr<std::string> WriteRle(const Board& board) {
  const Rectangle bounds = board.Bounds();
  std::string text = absl::StrFormat("#CXRLE Pos=%d,%d Gen=%s\nx = %d, y = %d, rule = %s\n",
                                     bounds.left, bounds.top, board.generation.get_str(),
                                     bounds.width, bounds.height, FormatRule(board.rule));
  ASSIGN_OR_RETURN(const std::span<const u64> cells, board.cells->OnHost<u64>());
  const size_t words = row_words(board.frame.width);

  RunWriter writer(text);
  int64_t written_row = 0;
  for (int64_t y = 0; y < bounds.height; ++y) {
    const std::span<const u64> row = cells.subspan((board.census.top + y) * words, words);
    int64_t x = board.census.left;
    for (int64_t start = Find(row, x, true); start <= board.census.right;
         start = Find(row, x, true)) {
      writer.Write(y - std::exchange(written_row, y), '$');
      writer.Write(start - x, 'b');
      x = Find(row, start, false);
      writer.Write(x - start, 'o');
    }
    if (text.size() > kMaxRleBytes) {
      return InvalidInput("request",
                          absl::StrCat("the result is more than ", FormatBytes(kMaxRleBytes),
                                       " as RLE; ask for no pattern, or keep the board"));
    }
  }
  writer.Write(1, '!');
  return std::move(text) + "\n";
}

}  // namespace quern::life
