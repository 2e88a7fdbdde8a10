// Life 1.05, which has blocks of rows, and Life 1.06, which lists coordinates. As in Golly, the
// header does not matter, and each line is read as what it looks like.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/life/formats/readers.h"

namespace quern::life {
namespace {

constexpr int64_t kMaxCoordinate = int64_t{1} << 60;

bool StartsNumber(char c) { return absl::ascii_isdigit(c) || c == '-' || c == '+'; }

// One pass over the file.
struct Life1Lines {
  absl::Status Read(Scanner in, VisitRun visit) {
    while (!in.AtEnd()) {
      Scanner ahead = in;
      ahead.TakeWhile(absl::ascii_isblank);
      if (ahead.Peek() == '#' || ahead.Peek() == '!') {
        in = ahead;
        RETURN_IF_ERROR(ReadComment(in));
      } else if (StartsNumber(ahead.Peek())) {
        RETURN_IF_ERROR(ReadPlace(in));
        RETURN_IF_ERROR(EndLine(in));
        RETURN_IF_ERROR(visit({x, y, 1, 1}));
      } else if (ahead.AtEnd() || ahead.Peek() == '\n') {
        in.TakeLine();
      } else {
        RETURN_IF_ERROR(ReadRow(in, visit));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadPlace(Scanner& in) {
    has_position = true;
    ASSIGN_OR_RETURN(x, ReadInteger(in, -kMaxCoordinate, kMaxCoordinate));
    TakeSymbol(in, ",");
    ASSIGN_OR_RETURN(y, ReadInteger(in, -kMaxCoordinate, kMaxCoordinate));
    return absl::OkStatus();
  }

  absl::Status ReadComment(Scanner& in) {
    Scanner ahead = in;
    const std::string_view line = in.TakeLine();
    if (TakeSymbol(ahead, "#P") && StartsNumber(ahead.Peek())) {
      RETURN_IF_ERROR(ReadPlace(ahead));
      left = x;
    } else if (line.starts_with("#N")) {
      if (!rule.empty()) cancelled_rule = std::exchange(rule, {});
    } else if (const std::optional<std::string_view> written = RuleOfComment(line)) {
      ASSIGN_OR_RETURN(rule, RuleWord(in, *written));
    }
    return absl::OkStatus();
  }

  absl::Status ReadRow(Scanner& in, VisitRun visit) {
    while (!in.AtEnd() && in.Peek() != '\n') {
      const char c = in.Peek();
      // Golly takes only "*" for a live cell, so another symbol can only stand in place of it.
      if (symbol == 0 && c != '#' && absl::StrContains(kLiveSymbols, c)) symbol = c;
      if (c != symbol && c != '.' && !absl::ascii_isblank(c)) {
        return in.Expected(
            absl::StrCat("\".\" or ", Quote(std::string(1, symbol == 0 ? '*' : symbol))));
      }
      const auto length = std::ssize(in.TakeWhile([c](char next) { return next == c; }));
      if (c == symbol) RETURN_IF_ERROR(visit({x, y, length, 1}));
      x += length;
      if (!absl::ascii_isblank(c)) width = std::max(width, x);
    }
    in.TakeLine();
    x = left;
    ++y;
    return absl::OkStatus();
  }

  std::string_view rule;
  std::string_view cancelled_rule;
  bool has_position = false;
  char symbol = 0;    // The character that this file uses for live cells.
  int64_t width = 0;  // Used only if the file gives no position.
  // The next row starts at (x, y), and later rows of its block in column `left`.
  int64_t x = 0;
  int64_t y = 0;
  int64_t left = 0;
};

}  // namespace

absl::StatusOr<Board> ReadLife1(Scanner& in, ReadContext& context) {
  Life1Lines lines;
  RETURN_IF_ERROR(lines.Read(in, [](const Run&) { return absl::OkStatus(); }));
  Board board;
  ASSIGN_OR_RETURN(board.rule, ChooseRule(in, lines.rule, context.wanted_rule));
  if (!lines.cancelled_rule.empty() && lines.rule.empty() && context.wanted_rule.empty()) {
    context.warnings.push_back(absl::StrCat("as in Golly, the #N line restores B3/S23 in place of ",
                                            Quote(lines.cancelled_rule)));
  }
  const Point corner = lines.has_position || NamesGrid(lines.rule, board.rule.grid)
                           ? Point()
                           : DefaultCorner(board.rule.grid, lines.width, lines.y);
  const auto for_each_run = [&](VisitRun visit) { return Life1Lines().Read(in, visit); };
  ASSIGN_OR_RETURN(board.cells, PaintRuns(board.rule, corner, for_each_run));
  return board;
}

}  // namespace quern::life
