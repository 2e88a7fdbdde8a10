#include <algorithm>
#include <array>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "base/scanner.h"
#include "base/text.h"
#include "kernels/life/rle.h"

namespace quern::life {
namespace {

constexpr int64_t kMaxCoordinate = int64_t{1} << 60;

// What comes before the cells.
struct Preamble {
  std::optional<std::array<int64_t, 2>> position;
  mpz_class generation;
  int64_t width = 0;  // 0 if there is no header.
  int64_t height = 0;
  std::string_view rule;
};

// Takes a symbol, and the blanks on both sides of it.
bool Next(Scanner& in, std::string_view symbol) {
  in.TakeWhile(absl::ascii_isblank);
  const bool found = in.ConsumeIgnoringCase(symbol);
  in.TakeWhile(absl::ascii_isblank);
  return found;
}

absl::StatusOr<int64_t> ReadInteger(Scanner& in, int64_t least, int64_t most) {
  const size_t start = in.offset();
  const auto is_part = [](char c) { return absl::ascii_isdigit(c) || c == '-'; };
  int64_t value = 0;
  if (!absl::SimpleAtoi(in.TakeWhile(is_part), &value) || value < least || value > most) {
    return in.ErrorAt(start, absl::StrFormat("expected a number from %d to %d", least, most));
  }
  return value;
}

absl::Status ReadExtension(Scanner& in, Preamble& preamble) {
  while (true) {
    if (Next(in, "pos=")) {
      std::array<int64_t, 2>& position = preamble.position.emplace();
      ASSIGN_OR_RETURN(position[0], ReadInteger(in, -kMaxCoordinate, kMaxCoordinate));
      if (!Next(in, ",")) return in.Expected("\",\"");
      ASSIGN_OR_RETURN(position[1], ReadInteger(in, -kMaxCoordinate, kMaxCoordinate));
    } else if (Next(in, "gen=")) {
      ASSIGN_OR_RETURN(preamble.generation,
                       ParseBigInteger("generation", in.TakeWhile(absl::ascii_isdigit)));
    } else {
      return absl::OkStatus();
    }
  }
}

absl::Status ReadHeader(Scanner& in, Preamble& preamble) {
  if (!Next(in, "=")) return in.Expected("\"=\"");
  ASSIGN_OR_RETURN(preamble.width, ReadInteger(in, 0, kMaxSide));
  if (!Next(in, ",") || !Next(in, "y") || !Next(in, "=")) return in.Expected("\", y =\"");
  ASSIGN_OR_RETURN(preamble.height, ReadInteger(in, 0, kMaxSide));
  if (Next(in, ",") && Next(in, "rule")) {
    if (!Next(in, "=")) return in.Expected("\"=\"");
    preamble.rule = in.TakeLine();
  }
  return absl::OkStatus();
}

absl::StatusOr<Preamble> ReadPreamble(Scanner& in) {
  Preamble preamble;
  bool has_header = false;
  while (true) {
    in.SkipWhitespace();
    if (in.ConsumeIgnoringCase("x")) {
      RETURN_IF_ERROR(ReadHeader(in, preamble));
      has_header = true;
    } else if (absl::StartsWithIgnoreCase(in.rest(), "#life") ||
               (in.Peek() == '!' && !has_header)) {
      // Life 1.05, Life 1.06 and plaintext would otherwise read as an empty pattern.
      return in.Error("this is not RLE; save the pattern as RLE");
    } else if (in.Consume('#')) {
      if (in.ConsumeIgnoringCase("cxrle")) RETURN_IF_ERROR(ReadExtension(in, preamble));
      in.TakeLine();
    } else {
      return preamble;
    }
  }
}

using RunVisitor = absl::FunctionRef<void(int64_t x, int64_t y, int64_t length)>;

// Visits each run of live cells.
absl::Status ReadRuns(Scanner in, const Preamble& preamble, RunVisitor visit) {
  // In a pattern of many states B is the second of them, not a capital b.
  const bool has_states =
      in.rest().substr(0, in.rest().find('!')).find_first_of(".A") != std::string_view::npos;
  int64_t x = 0;
  int64_t y = 0;
  for (in.SkipWhitespace(); !in.Consume('!'); in.SkipWhitespace()) {
    if (in.AtEnd()) {
      if (y + 1 >= preamble.height && x + y > 0) break;
      return in.Error("the pattern stops early, with no \"!\"");
    }
    const size_t start = in.offset();
    int64_t count = absl::ascii_isdigit(in.Peek()) ? 0 : 1;
    // Some programs break lines inside a count.
    for (; absl::ascii_isdigit(in.Peek()) && count <= kMaxSide; in.SkipWhitespace()) {
      count = 10 * count + (in.Take() - '0');
    }
    if ((in.Peek() == '$' ? y : x) + count > kMaxSide) {
      return in.ErrorAt(start,
                        absl::StrFormat("this run passes the limit of %d cells a side", kMaxSide));
    }
    const char symbol = has_states ? in.Peek() : absl::ascii_tolower(in.Peek());
    if (symbol == '$') {
      x = 0;
      y += count;
    } else if (symbol == 'o' || symbol == 'A') {
      if (count > 0) visit(x, y, count);
      x += count;
    } else if (symbol == 'b' || symbol == '.') {
      x += count;
    } else {
      return in.Expected("b, o, $ or ! in two-state RLE");
    }
    in.Take();
  }
  return absl::OkStatus();
}

absl::StatusOr<Rule> ChooseRule(const Scanner& in, std::string_view written,
                                const std::optional<Rule>& wanted) {
  if (written.empty() || (wanted && wanted->grid)) return wanted.value_or(Rule());
  const absl::StatusOr<Rule> own = ParseRule(written);
  if (wanted && own.ok()) return Rule{wanted->transition, own->grid};
  if (wanted && written.find(':') == std::string_view::npos) return *wanted;
  if (own.ok()) return *own;
  const TextPosition place =
      PositionOf(in.ErrorAt(in.OffsetOf(written), "")).value_or(TextPosition());
  return WithContext(
      own.status(), absl::StrFormat("in %s on line %d of the pattern", Quote(written), place.line));
}

void SetRun(std::span<u64> row, int64_t first, int64_t length) {
  for (int64_t word = first / 64; word <= (first + length - 1) / 64; ++word) {
    row[word] |= columns_within(first + length, word) & ~columns_within(first, word);
  }
}

}  // namespace

absl::StatusOr<Board> ReadRle(std::string_view file, const std::optional<Rule>& rule) {
  ASSIGN_OR_RETURN(const std::string text, DecodeText("pattern", file));
  Scanner in("pattern", text);
  ASSIGN_OR_RETURN(const Preamble preamble, ReadPreamble(in));
  Board board{.generation = preamble.generation};
  ASSIGN_OR_RETURN(board.rule, ChooseRule(in, preamble.rule, rule));

  Census written = empty_census();  // Relative to the corner of the file's cells.
  RETURN_IF_ERROR(ReadRuns(in, preamble, [&](int64_t x, int64_t y, int64_t length) {
    written = merge_censuses(written, Census(length, x, y, x + length - 1, y));
  }));
  const Rectangle live = Board{.census = written}.Bounds();

  std::array<int64_t, 2> corner = {0, 0};
  if (board.rule.grid) {
    corner = {-(std::max(preamble.width, live.left + live.width) / 2),
              -(std::max(preamble.height, live.top + live.height) / 2)};
  }
  corner = preamble.position.value_or(corner);
  board.frame = board.rule.grid ? FrameOf(*board.rule.grid)
                                : Rectangle{corner[0] + live.left, corner[1] + live.top, live.width,
                                            live.height};
  const int64_t dx = corner[0] - board.frame.left;
  const int64_t dy = corner[1] - board.frame.top;
  if (written.population > 0) {
    if (std::min(live.left + dx, live.top + dy) < 0 || written.right + dx >= board.frame.width ||
        written.bottom + dy >= board.frame.height) {
      return InvalidInput(
          "pattern", absl::StrFormat("its %d by %d cells at (%d, %d) do not fit the grid of %s",
                                     live.width, live.height, corner[0] + live.left,
                                     corner[1] + live.top, FormatRule(board.rule)));
    }
    board.census = Census(written.population, written.left + dx, written.top + dy,
                          written.right + dx, written.bottom + dy);
  }

  ASSIGN_OR_RETURN(HostBuffer cells, AllocateCells(board.frame));
  RETURN_IF_ERROR(ReadRuns(in, preamble, [&](int64_t x, int64_t y, int64_t length) {
    SetRun(cells.As<u64>().subspan((y + dy) * row_words(board.frame.width)), x + dx, length);
  }));
  board.cells = std::make_shared<ResidentData>(std::move(cells));
  return board;
}

}  // namespace quern::life
