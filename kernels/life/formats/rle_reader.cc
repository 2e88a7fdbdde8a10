#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "kernels/life/board/tree_builder.h"
#include "kernels/life/formats/readers.h"

namespace quern::life {
namespace {

// What comes before the cells.
struct Preamble {
  std::optional<Point> position;
  mpz_class generation;
  int64_t width = 0;  // 0 if there is no header.
  int64_t height = 0;
  std::string_view rule;
};

absl::Status ReadExtension(Scanner& in, Preamble& preamble) {
  while (true) {
    if (TakeSymbol(in, "pos") && TakeSymbol(in, "=")) {
      ASSIGN_OR_RETURN(preamble.position, ReadPoint(in));
    } else if (TakeSymbol(in, "gen") && TakeSymbol(in, "=")) {
      ASSIGN_OR_RETURN(preamble.generation, ReadGeneration(in));
    } else {
      return absl::OkStatus();
    }
  }
}

absl::Status ReadHeader(Scanner& in, Preamble& preamble) {
  if (!TakeSymbol(in, "=")) return in.Expected("\"=\"");
  ASSIGN_OR_RETURN(preamble.width, ReadInteger(in, 0, kMaxSide));
  TakeSymbol(in, ",");
  if (!TakeSymbol(in, "y") || !TakeSymbol(in, "=")) return in.Expected("\", y =\"");
  ASSIGN_OR_RETURN(preamble.height, ReadInteger(in, 0, kMaxSide));
  TakeSymbol(in, ",");
  if (TakeSymbol(in, "rule")) {
    if (!TakeSymbol(in, "=")) return in.Expected("\"=\"");
    preamble.rule = in.TakeLine();
  }
  return absl::OkStatus();
}

absl::StatusOr<Preamble> ReadPreamble(Scanner& in) {
  Preamble preamble;
  for (bool has_header = false;;) {
    in.SkipWhitespace();
    if (!has_header && in.ConsumeIgnoringCase("x")) {
      RETURN_IF_ERROR(ReadHeader(in, preamble));
      has_header = true;
    } else if (in.rest().starts_with("#r ")) {
      preamble.rule = in.TakeLine().substr(3);
    } else if (in.Consume('#') || (!has_header && in.Consume('!'))) {
      if (in.ConsumeIgnoringCase("cxrle")) RETURN_IF_ERROR(ReadExtension(in, preamble));
      in.TakeLine();
    } else {
      return preamble;
    }
  }
}

// States are written ".", "A" to "X", and then "pA" to "yO". Two are usually "b" and "o", whose
// capitals are only taken for them if `has_letters` says that they cannot be states.
std::optional<unsigned> ReadState(Scanner& in, bool has_letters) {
  constexpr unsigned kLetters = 24;
  char symbol = has_letters ? in.Take() : absl::ascii_tolower(in.Take());
  if (symbol == 'b' || symbol == '.') return 0;
  if (symbol == 'o') return 1;
  unsigned before = 0;
  if (symbol >= 'p' && symbol <= 'y') {
    before = kLetters * (symbol - 'p' + 1);
    symbol = in.Take();
  }
  return symbol >= 'A' && symbol <= 'X' ? std::optional(before + symbol - 'A' + 1) : std::nullopt;
}

// Nearly all of a large file is runs of "b" and "o" below 10, which this takes without a branch
// that depends on them. It adds those that lie within the next word to `cells`, and returns how
// many cells.
int TakeShortRuns(Scanner& in, u64& cells) {
  const std::string_view text = in.rest();
  size_t taken = 0;
  unsigned filled = 0;
  while (filled < 64 - 9 && taken + 1 < text.size()) {
    const unsigned digit = text[taken] - '0';
    const unsigned is_counted = digit - 1 < 9;
    const char symbol = text[taken + is_counted];
    if ((symbol ^ 'b') * (symbol ^ 'o') != 0) break;
    const unsigned count = 1 + ((digit - 1) & (0 - is_counted));
    cells |= ((u64{symbol == 'o'} << count) - u64{symbol == 'o'}) << filled;
    filled += count;
    taken += 1 + is_counted;
  }
  in.Seek(in.offset() + taken);
  return static_cast<int>(filled);
}

// Gives the cells that are not dead to `visit_run`, or as words of live ones to `visit_word`.
template <typename VisitRun, typename VisitWord>
absl::Status ReadRuns(Scanner in, const Preamble& preamble, unsigned states, VisitRun visit_run,
                      VisitWord visit_word) {
  const std::string_view cells = in.rest().substr(0, in.rest().find('!'));
  const bool has_letters = states > 2 || cells.find('.') != std::string_view::npos ||
                           cells.find('A') != std::string_view::npos;
  int64_t x = 0;
  int64_t y = 0;
  for (in.SkipWhitespace(); !in.Consume('!'); in.SkipWhitespace()) {
    if (in.AtEnd()) {
      if (y + 1 >= preamble.height && x + y > 0) break;
      return in.Error("the pattern stops early, with no \"!\"");
    }
    if (in.Peek() == '#') {
      in.TakeLine();
      continue;
    }
    const size_t start = in.offset();
    u64 word = 0;
    const int filled = x + 64 <= kMaxSide ? TakeShortRuns(in, word) : 0;
    if (word != 0) RETURN_IF_ERROR(visit_word(x, y, word));
    x += filled;
    if (in.offset() > start) continue;
    int64_t count = absl::ascii_isdigit(in.Peek()) ? 0 : 1;
    // Some programs break lines inside a count.
    for (; absl::ascii_isdigit(in.Peek()) && count <= kMaxSide; in.SkipWhitespace()) {
      count = 10 * count + (in.Take() - '0');
    }
    // It could mean none or one, and "0$" would go back over cells that are set.
    if (count == 0) return in.ErrorAt(start, "a run's count cannot be 0");
    if ((in.Peek() == '$' ? y : x) + count > kMaxSide) {
      return in.ErrorAt(start, absl::StrFormat("this run passes the limit of %d cells a side; save "
                                               "larger patterns as macrocell",
                                               kMaxSide));
    }
    if (in.Consume('$')) {
      x = 0;
      y += count;
      continue;
    }
    const size_t symbol = in.offset();
    const std::optional<unsigned> state = ReadState(in, has_letters);
    if (!state || *state >= states) {
      in.Seek(symbol);
      return in.Expected(states == 2
                             ? "b, o, $ or ! under a rule of two states"
                             : absl::StrFormat("$, ! or one of the rule's %d states", states));
    }
    if (*state > 0) RETURN_IF_ERROR(visit_run(Run{x, y, count, *state}));
    x += count;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Board> ReadRle(Scanner& in, std::string_view wanted_rule) {
  ASSIGN_OR_RETURN(const Preamble preamble, ReadPreamble(in));
  Board board{.generation = preamble.generation};
  ASSIGN_OR_RETURN(board.rule, ChooseRule(in, preamble.rule, wanted_rule));
  const Transition& transition = board.rule.transition;

  Census census = empty_census();  // Relative to the corner of the file's cells.
  RETURN_IF_ERROR(ReadRuns(
      in, preamble, transition.states,
      [&](const Run& run) {
        census = merge_censuses(census, CensusOf(run));
        return absl::OkStatus();
      },
      [&](int64_t x, int64_t y, u64 word) {
        census = merge_censuses(census, census_of_cells(word, x, y));
        return absl::OkStatus();
      }));
  const Point corner = preamble.position.value_or(
      DefaultCorner(board.rule.grid, std::max<int64_t>(preamble.width, census.right + 1),
                    std::max<int64_t>(preamble.height, census.bottom + 1)));

  // A raster is quicker to fill, unless most of it would be empty.
  const Box bounds = Raster{.frame = {corner.x, corner.y}, .census = census}.Bounds();
  ASSIGN_OR_RETURN(const size_t bytes, RasterBytes(bounds, 1));
  if (bytes <= 4 * in.rest().size() + 4096) {
    ASSIGN_OR_RETURN(RasterBuilder builder, RasterBuilder::Create(bounds, transition.planes()));
    RETURN_IF_ERROR(ReadRuns(
        in, preamble, transition.states,
        [&](const Run& run) {
          builder.Add({run.x - census.left, run.y - census.top, run.length, run.state});
          return absl::OkStatus();
        },
        [&](int64_t x, int64_t y, u64 word) {
          const int first = std::countr_zero(word);
          builder.AddLive(x + first - census.left, y - census.top, word >> first);
          return absl::OkStatus();
        }));
    board.cells = std::move(builder).Finish();
    return board;
  }
  Canvas canvas(transition.planes(), corner);
  RETURN_IF_ERROR(ReadRuns(
      in, preamble, transition.states, [&](const Run& run) { return canvas.Add(run); },
      [&](int64_t x, int64_t y, u64 word) {
        absl::Status status;
        for (; word != 0; word &= word - 1)
          status.Update(canvas.Add({x + std::countr_zero(word), y, 1, 1}));
        return status;
      }));
  ASSIGN_OR_RETURN(board.cells, std::move(canvas).Finish());
  return board;
}

}  // namespace quern::life
