// The formats that give every cell: plaintext and Life 1.05 as rows, and Life 1.06 as a list.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "kernels/life/board/tree_builder.h"
#include "kernels/life/formats/readers.h"

namespace quern::life {
namespace {

constexpr int64_t kMaxCoordinate = int64_t{1} << 60;

struct Remarks {
  std::string_view rule;
  mpz_class generation;
  std::optional<Point> position;
  // Where the next row goes. Life 1.05 sets this for each of its blocks.
  int64_t left = 0;
  int64_t y = 0;
  bool has_blocks = false;
};

bool IsRemark(Scanner in) { return TakeSymbol(in, "#") || TakeSymbol(in, "!"); }

absl::Status ReadRemark(Scanner& in, Remarks& remarks) {
  const auto is_key = [&](std::string_view key) {
    Scanner ahead = in;
    ahead.TakeWhile(absl::ascii_isblank);
    const bool found = ahead.ConsumeIgnoringCase(key) && absl::ascii_isblank(ahead.Peek());
    if (found) in = ahead;
    return found;
  };
  if (is_key("#P")) {
    ASSIGN_OR_RETURN(remarks.left, ReadInteger(in, -kMaxCoordinate, kMaxCoordinate));
    ASSIGN_OR_RETURN(remarks.y, ReadInteger(in, -kMaxCoordinate, kMaxCoordinate));
    remarks.has_blocks = true;
  } else if (is_key("!Position:")) {
    ASSIGN_OR_RETURN(remarks.position, ReadPoint(in));
  } else if (is_key("!Generation:")) {
    ASSIGN_OR_RETURN(remarks.generation, ReadGeneration(in));
  } else if (is_key("#R") || is_key("!Rule:")) {
    remarks.rule = in.TakeLine();
    return absl::OkStatus();
  }
  in.TakeLine();
  return absl::OkStatus();
}

using Visit = absl::FunctionRef<absl::Status(const Run&)>;

struct Extent {
  int64_t width = 0;
  int64_t height = 0;
};

absl::StatusOr<Extent> VisitRows(Scanner in, Remarks& remarks, Visit visit) {
  const auto is_alive = [](char c) { return absl::StrContains("O*oXx", c); };
  Extent extent;
  while (!in.AtEnd()) {
    if (IsRemark(in)) {
      RETURN_IF_ERROR(ReadRemark(in, remarks));
      continue;
    }
    const size_t start = in.offset();
    while (!in.AtEnd() && in.Peek() != '\n') {
      const auto x = static_cast<int64_t>(in.offset() - start);
      if (const int64_t length = in.TakeWhile(is_alive).size(); length > 0) {
        RETURN_IF_ERROR(visit({remarks.left + x, remarks.y, length, 1}));
      } else if (!in.Consume('.')) {
        if (in.TakeWhile(absl::ascii_isblank).empty()) return in.Expected("\".\", \"O\" or \"*\"");
        continue;
      }
      extent = {std::max<int64_t>(extent.width, in.offset() - start), remarks.y + 1};
    }
    // An empty line is a row of plaintext, and nothing in Life 1.05.
    if (!remarks.has_blocks || in.offset() > start) ++remarks.y;
    in.TakeLine();
  }
  return extent;
}

absl::StatusOr<Extent> VisitList(Scanner in, Remarks& remarks, Visit visit) {
  remarks.has_blocks = true;
  for (in.SkipWhitespace(); !in.AtEnd(); in.SkipWhitespace()) {
    if (IsRemark(in)) {
      RETURN_IF_ERROR(ReadRemark(in, remarks));
      continue;
    }
    ASSIGN_OR_RETURN(const int64_t x, ReadInteger(in, -kMaxCoordinate, kMaxCoordinate));
    TakeSymbol(in, ",");
    ASSIGN_OR_RETURN(const int64_t y, ReadInteger(in, -kMaxCoordinate, kMaxCoordinate));
    RETURN_IF_ERROR(EndLine(in));
    RETURN_IF_ERROR(visit({x, y, 1, 1}));
  }
  return Extent();
}

// Remarks may come anywhere, so a first pass gathers them.
absl::StatusOr<Board> ReadCells(const Scanner& in, std::string_view wanted_rule,
                                absl::StatusOr<Extent> (*visit_cells)(Scanner, Remarks&, Visit)) {
  Remarks remarks;
  ASSIGN_OR_RETURN(const Extent extent,
                   visit_cells(in, remarks, [](const Run&) { return absl::OkStatus(); }));
  Board board{.generation = remarks.generation};
  ASSIGN_OR_RETURN(board.rule, ChooseRule(in, remarks.rule, wanted_rule));
  Canvas canvas(
      board.rule.transition.planes(),
      remarks.position.value_or(remarks.has_blocks
                                    ? Point()
                                    : DefaultCorner(board.rule.grid, extent.width, extent.height)));
  remarks = {};
  RETURN_IF_ERROR(
      visit_cells(in, remarks, [&](const Run& run) { return canvas.Add(run); }).status());
  ASSIGN_OR_RETURN(board.cells, std::move(canvas).Finish());
  return board;
}

}  // namespace

absl::StatusOr<Board> ReadRows(Scanner& in, std::string_view wanted_rule) {
  return ReadCells(in, wanted_rule, VisitRows);
}

absl::StatusOr<Board> ReadCellList(Scanner& in, std::string_view wanted_rule) {
  return ReadCells(in, wanted_rule, VisitList);
}

}  // namespace quern::life
