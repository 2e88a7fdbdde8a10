// Each line of a macrocell file is a square, numbered from 1, and the last is the root. A line is a
// level and four earlier squares or 0, or at level 1 four states. With two states, the smallest
// squares are instead of level 3, written as rows of "." and "*" that end in "$".

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "kernels/life/board/tree_builder.h"
#include "kernels/life/formats/readers.h"

namespace quern::life {
namespace {

class SquareReader {
 public:
  explicit SquareReader(const Transition& transition)
      : states_(transition.states), store_(transition.planes()), lines_(1) {}

  absl::Status ReadLine(Scanner& in) {
    ASSIGN_OR_RETURN(Line line, absl::ascii_isdigit(in.Peek()) ? ReadNode(in) : ReadRows(in));
    RETURN_IF_ERROR(EndLine(in));
    RETURN_IF_ERROR(store_.Reserve(1));
    if (line.level == kLeafLevel) {
      LeafRows rows{};
      Paint(line, 0, 0, [&](int x, int y, unsigned state) {
        for (int plane = 0; plane < store_.planes(); ++plane) {
          rows[plane * kLeafSide + y] |= (BitsOfState(state) >> plane & 1) << x;
        }
      });
      line.id = store_.AddLeaf(rows.data());
    } else if (line.level > kLeafLevel) {
      const auto [a, b, c, d] = line.parts;
      line.id = store_.Join({lines_[a].id, lines_[b].id, lines_[c].id, lines_[d].id}, line.level);
    }
    lines_.push_back(line);
    return absl::OkStatus();
  }

  absl::StatusOr<Tree> Finish() {
    const Line& root = lines_.back();
    if (root.level > kLeafLevel) return Tree::Of(store_, {root.id, root.level});
    const int half = 1 << root.level >> 1;
    Canvas canvas(store_.planes(), {-half, kLatticeTop - half});
    absl::Status status;
    Paint(root, 0, 0,
          [&](int x, int y, unsigned state) { status.Update(canvas.Add({x, y, 1, state})); });
    RETURN_IF_ERROR(status);
    return std::move(canvas).Finish();
  }

 private:
  static constexpr int kRowsLevel = 3;
  static constexpr int kRowsSide = 1 << kRowsLevel;

  struct Line {
    int level = 0;
    SquareId id = 0;  // Only for leaves and larger squares.
    // A line has either four parts or 8 by 8 cells.
    Quadrants parts{};
    uint64_t rows = 0;
  };

  absl::StatusOr<Line> ReadNode(Scanner& in) {
    Line line;
    ASSIGN_OR_RETURN(line.level, ReadInteger(in, 1, kMaxLevel));
    for (SquareId& part : line.parts) {
      in.TakeWhile(absl::ascii_isblank);
      const size_t start = in.offset();
      ASSIGN_OR_RETURN(part, ReadInteger(in, 0, line.level == 1 ? states_ - 1 : UINT32_MAX));
      if (line.level == 1 || part == 0) continue;
      if (part >= lines_.size()) {
        return in.ErrorAt(start, absl::StrFormat("square %d refers forward to square %d; each may "
                                                 "only use earlier ones, so save the file again",
                                                 lines_.size(), part));
      }
      if (lines_[part].level != line.level - 1) {
        return in.ErrorAt(start, absl::StrFormat("square %d is of level %d, not %d", part,
                                                 lines_[part].level, line.level - 1));
      }
    }
    return line;
  }

  static absl::StatusOr<Line> ReadRows(Scanner& in) {
    Line line{kRowsLevel};
    for (int x = 0, y = 0; !in.AtEnd() && !absl::ascii_isspace(in.Peek()); in.Take()) {
      if (in.Peek() != '.' && in.Peek() != '*' && in.Peek() != '$') {
        return in.Expected("\".\", \"*\" or \"$\"");
      }
      if (y == kRowsSide || (x == kRowsSide && in.Peek() != '$')) {
        return in.Error("this square is larger than 8 by 8");
      }
      if (in.Peek() == '*') line.rows |= uint64_t{1} << (kRowsSide * y + x);
      y += in.Peek() == '$';
      x = in.Peek() == '$' ? 0 : x + 1;
    }
    return line;
  }

  void Paint(const Line& line, int x, int y,
             absl::FunctionRef<void(int, int, unsigned)> set) const {
    for (uint64_t cells = line.rows; cells != 0; cells &= cells - 1) {
      set(x + std::countr_zero(cells) % kRowsSide, y + std::countr_zero(cells) / kRowsSide, 1);
    }
    const int half = 1 << line.level >> 1;
    for (int i = 0; i < 4; ++i) {
      if (line.parts[i] == 0) continue;
      if (line.level == 1) {
        set(x + i % 2, y + i / 2, line.parts[i]);
      } else {
        Paint(lines_[line.parts[i]], x + i % 2 * half, y + i / 2 * half, set);
      }
    }
  }

  const int64_t states_;
  NodeStore store_;
  std::vector<Line> lines_;  // Entry 0 is the empty square.
};

// Comments may come anywhere, and the last of each kind wins.
absl::Status ReadComments(Scanner in, std::string_view& rule, mpz_class& generation) {
  for (size_t next = 0; (next = in.rest().find('#')) != std::string_view::npos;) {
    in.Seek(in.offset() + next);
    Scanner ahead = in;
    const std::string_view line = in.TakeLine();
    if (line.starts_with("#FRAME")) {
      return ahead.Error("a timeline is not read; save one generation");
    }
    if (const std::optional<std::string_view> written = RuleOfComment(line)) {
      ASSIGN_OR_RETURN(rule, RuleWord(in, *written));
    } else if (TakeSymbol(ahead, "#G") && !absl::ascii_isalpha(ahead.Peek())) {
      ASSIGN_OR_RETURN(generation, ReadGeneration(ahead));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Board> ReadMacrocell(Scanner& in, ReadContext& context) {
  in.TakeLine();
  Board board;
  std::string_view rule;
  RETURN_IF_ERROR(ReadComments(in, rule, board.generation));
  ASSIGN_OR_RETURN(board.rule, ChooseRule(in, rule, context.wanted_rule));
  SquareReader squares(board.rule.transition);
  for (in.SkipWhitespace(); !in.AtEnd(); in.SkipWhitespace()) {
    if (in.Peek() == '#') {
      in.TakeLine();
    } else {
      RETURN_IF_ERROR(squares.ReadLine(in));
    }
  }
  ASSIGN_OR_RETURN(board.cells, squares.Finish());
  return board;
}

}  // namespace quern::life
