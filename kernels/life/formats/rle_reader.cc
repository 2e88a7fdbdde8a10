// The runs of an RLE file. rle_preamble.cc reads what comes before them.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "kernels/life/board/tree_builder.h"
#include "kernels/life/formats/readers.h"

namespace quern::life {
namespace {

struct RunFormat {
  unsigned states = 2;
  // Whether "B" and "O" are the states 2 and 15, rather than "b" and "o" in capitals.
  bool has_letters = false;
  // Cells from this column and this row on are left out.
  int64_t width = kMaxSide;
  int64_t height = kMaxSide;
};

struct RunSummary {
  int64_t rows = 0;
  int64_t cells_left_out = 0;
  bool is_ended = false;  // Whether there is a final "!".
};

bool HasLetters(std::string_view text) {
  const std::string_view cells = text.substr(0, text.find('!'));
  const auto has = [&](char symbol) { return absl::StrContains(cells, symbol); };
  return has('.') || has('A') || (has('B') && (has('b') || has('o')));
}

// States are written ".", "A" to "X", and then "pA" to "yO". Two are usually "b" and "o", and "p"
// to "y" on their own are also alive.
std::optional<unsigned> ReadState(Scanner& in, bool has_letters) {
  constexpr unsigned kLetters = 24;
  const auto is_letter = [](char c) { return c >= 'A' && c <= 'X'; };
  const char symbol = in.Take();
  if (symbol == 'b' || symbol == '.' || (symbol == 'B' && !has_letters)) return 0;
  if (symbol == 'o' || (symbol == 'O' && !has_letters)) return 1;
  if (is_letter(symbol)) return symbol - 'A' + 1;
  if (symbol < 'p' || symbol > 'y') return std::nullopt;
  return is_letter(in.Peek()) ? kLetters * (symbol - 'p' + 1) + in.Take() - 'A' + 1 : 1;
}

// The fast path. Nearly all of a large file is runs of "b" and "o" shorter than 10, which this
// decodes with no branch on the run's kind or length. It sets up to 64 cells in `cells`, and
// returns how many cells it consumed.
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

absl::StatusOr<int64_t> ReadCount(Scanner& in) {
  if (!absl::ascii_isdigit(in.Peek())) return 1;
  const size_t start = in.offset();
  int64_t count = 0;
  while (absl::ascii_isdigit(in.Peek()) && count <= kMaxSide) {
    count = 10 * count + (in.Take() - '0');
    if (in.Peek() > ' ') continue;
    // Some programs break lines inside a count. After a blank, Golly would forget it.
    const std::string_view gap = in.TakeWhile(absl::ascii_isspace);
    if (in.AtEnd()) return in.ErrorAt(start, "the file is cut off after this count");
    if (!gap.empty() && !absl::StrContains(gap, '\n')) {
      return in.ErrorAt(in.OffsetOf(gap), "a blank cannot follow a run's count");
    }
  }
  // A count of 0 could mean none or one, and "0$" would return to cells that are already set.
  if (count == 0) return in.ErrorAt(start, "a run's count cannot be 0");
  return count;
}

// Golly would take a comment's letters for cells unless it starts its line.
absl::Status SkipComment(Scanner& in, std::string_view space_before) {
  if (!absl::StrContains(space_before, '\n')) return in.Error("a comment must start its line");
  if (in.rest().starts_with("#r ")) return in.Error("a rule must come before the cells");
  in.TakeLine();
  return absl::OkStatus();
}

// Checks that the "x" at the scanner is a live cell and not the start of a header.
absl::Status CheckIsCell(const Scanner& in, bool starts_line) {
  if (StartsWithRleHeader(in.rest())) {
    return in.Error("this header follows cells; a file holds one pattern, after its header");
  }
  if (!starts_line || (in.rest().size() > 1 && !absl::ascii_isspace(in.rest()[1]))) {
    return absl::OkStatus();
  }
  return in.Error("Golly takes a line that starts with a lone \"x\" for a header; write \"o\"");
}

// Gives the cells that are not dead to `visit_run`, or as words of live ones to `visit_word`.
template <typename VisitOneRun, typename VisitWord>
absl::StatusOr<RunSummary> ReadRuns(Scanner in, const RunFormat& format, VisitOneRun visit_run,
                                    VisitWord visit_word) {
  RunSummary summary;
  const size_t first = in.offset();
  int64_t x = 0;
  int64_t y = 0;
  const auto room = [&] { return y < format.height ? std::max<int64_t>(format.width - x, 0) : 0; };
  while (true) {
    const std::string_view space = in.TakeWhile(absl::ascii_isspace);
    if (in.AtEnd() || in.Peek() == '!') break;
    if (in.Peek() == '#') {
      RETURN_IF_ERROR(SkipComment(in, space));
      if (!in.AtEnd()) in.Seek(in.offset() - 1);  // Leaves the line's end before the next comment.
      continue;
    }
    const size_t start = in.offset();
    u64 word = 0;
    const int filled = x + 64 <= kMaxSide ? TakeShortRuns(in, word) : 0;
    if (filled > room()) {
      summary.cells_left_out += std::popcount(word >> room());
      word &= (u64{1} << room()) - 1;
    }
    if (word != 0) RETURN_IF_ERROR(visit_word(x, y, word));
    x += filled;
    if (in.offset() > start) continue;

    if (in.Peek() == 'x')
      RETURN_IF_ERROR(CheckIsCell(in, start == first || absl::StrContains(space, '\n')));
    ASSIGN_OR_RETURN(const int64_t count, ReadCount(in));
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
    if (in.Peek() == '!') break;
    const size_t symbol = in.offset();
    const std::optional<unsigned> state = ReadState(in, format.has_letters);
    if (!state || *state >= format.states) {
      in.Seek(symbol);
      return in.Expected(format.states == 2 ? "b, o, $ or ! under a rule of two states"
                                            : absl::StrFormat("$, ! or one of the rule's %d states",
                                                              format.states));
    }
    if (*state > 0) {
      const int64_t kept = std::min(count, room());
      summary.cells_left_out += count - kept;
      if (kept > 0) RETURN_IF_ERROR(visit_run(Run{x, y, kept, *state}));
    }
    x += count;
  }
  summary.rows = y + (x > 0 ? 1 : 0);
  summary.is_ended = !in.AtEnd();
  return summary;
}

// Sets the board's cells. `stats` comes from a first pass, and is relative to `corner`.
absl::Status PaintRle(const Scanner& in, const RunFormat& format, const Point& corner,
                      const CellStats& stats, Board& board) {
  // A raster is quicker to fill, unless most of it would be empty.
  const Box bounds = Raster{.frame = {corner.x, corner.y}, .stats = stats}.Bounds();
  ASSIGN_OR_RETURN(const size_t bytes, RasterBytes(bounds, 1));
  if (bytes <= 4 * in.rest().size() + 4096) {
    ASSIGN_OR_RETURN(RasterBuilder builder,
                     RasterBuilder::Create(bounds, board.rule.transition.planes()));
    const auto add_run = [&](const Run& run) {
      builder.Add({run.x - stats.left, run.y - stats.top, run.length, run.state});
      return absl::OkStatus();
    };
    const auto add_word = [&](int64_t x, int64_t y, u64 word) {
      const int first = std::countr_zero(word);
      builder.AddLive(x + first - stats.left, y - stats.top, word >> first);
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(ReadRuns(in, format, add_run, add_word).status());
    board.cells = std::move(builder).Finish();
    return absl::OkStatus();
  }
  const auto for_each_run = [&](VisitRun visit) {
    const auto visit_word = [&](int64_t x, int64_t y, u64 word) {
      absl::Status status;
      for (; word != 0; word &= word - 1) {
        status.Update(visit({x + std::countr_zero(word), y, 1, 1}));
      }
      return status;
    };
    return ReadRuns(in, format, visit, visit_word).status();
  };
  ASSIGN_OR_RETURN(board.cells, PaintRuns(board.rule, corner, for_each_run));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Board> ReadRle(Scanner& in, ReadContext& context) {
  ASSIGN_OR_RETURN(const RlePreamble preamble, ReadRlePreamble(in, context));
  Board board{.generation = preamble.generation};
  ASSIGN_OR_RETURN(board.rule, ChooseRule(in, preamble.rule, context.wanted_rule));
  if (in.AtEnd() && !preamble.declares_empty()) return in.Error("it stops before any cells");

  const Grid& grid = board.rule.grid;
  const bool is_own_grid = NamesGrid(preamble.rule, grid);
  const unsigned states = board.rule.transition.states;
  RunFormat format{states, states > 2 || HasLetters(in.rest())};
  if (is_own_grid && grid.x.size > 0) format.width = grid.x.size;
  if (is_own_grid && grid.y.size > 0) format.height = grid.y.size;

  CellStats stats = empty_stats();
  const auto count_run = [&](const Run& run) {
    stats = merge_stats(stats, StatsOf(run));
    return absl::OkStatus();
  };
  const auto count_word = [&](int64_t x, int64_t y, u64 word) {
    stats = merge_stats(stats, stats_of_cells(word, x, y));
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const RunSummary summary, ReadRuns(in, format, count_run, count_word));
  if (!summary.is_ended && summary.rows < preamble.height) {
    context.warnings.push_back(absl::StrFormat(
        "the pattern has no final \"!\" and %d of its header's %d rows, so it may be cut off",
        summary.rows, preamble.height));
  }
  if (summary.cells_left_out > 0) {
    context.warnings.push_back(absl::StrFormat(
        "the pattern is larger than the grid of %s, so as in Golly %d of its cells were left out",
        FormatRule(board.rule), summary.cells_left_out));
  }

  const Point corner = is_own_grid
                           ? preamble.CornerOnOwnGrid(grid)
                           : preamble.CornerOnOtherGrid(grid, stats.right + 1, stats.bottom + 1);
  RETURN_IF_ERROR(PaintRle(in, format, corner, stats, board));
  if (const Box bounds = board.Bounds(); is_own_grid && preamble.has_header && !preamble.position &&
                                         Intersection(bounds, SpanOf(grid, bounds)) != bounds) {
    return InvalidInput(
        "pattern", absl::StrFormat("it is larger than the %d by %d cells of its header, and when "
                                   "centred by those it does not fit the grid; correct the header",
                                   preamble.width, preamble.height));
  }
  return board;
}

}  // namespace quern::life
