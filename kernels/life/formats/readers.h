#pragma once

// The reader of each pattern format, and the parsing helpers that they share.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/scanner.h"
#include "kernels/life/board/board.h"

namespace quern::life {

struct ReadContext {
  std::string_view wanted_rule;  // Overrides the file's rule, unless it is empty.
  std::vector<std::string> warnings;
};

// Each is given the text from its first line that is not blank.
using Reader = absl::StatusOr<Board> (*)(Scanner& in, ReadContext& context);
absl::StatusOr<Board> ReadRle(Scanner& in, ReadContext& context);
absl::StatusOr<Board> ReadPlaintext(Scanner& in, ReadContext& context);
absl::StatusOr<Board> ReadLife1(Scanner& in, ReadContext& context);  // 1.05 and 1.06.
absl::StatusOr<Board> ReadMacrocell(Scanner& in, ReadContext& context);

// Detects the format from the contents. If it is known but not supported, the error names it.
absl::StatusOr<Reader> ChooseReader(Scanner in);

bool HasOnly(std::string_view text, std::string_view characters);
// Whether a line that starts with "#" could as well be a row of cells.
bool IsRowOfHashes(std::string_view line);
// Whether `text` starts with RLE's "x = ". An "x" before anything else is a live cell.
bool StartsWithRleHeader(std::string_view text);

// Takes a symbol in any letter case, and the blanks on both sides of it.
bool TakeSymbol(Scanner& in, std::string_view symbol);
absl::StatusOr<int64_t> ReadInteger(Scanner& in, int64_t least, int64_t most);
absl::StatusOr<mpz_class> ReadGeneration(Scanner& in);
// Two numbers, with a comma or blanks between.
absl::StatusOr<Point> ReadPoint(Scanner& in);
// Takes the blanks that end a line, and its end.
absl::Status EndLine(Scanner& in);

// After any blanks, and without a comma at its end.
std::string_view FirstWord(std::string_view text);
// What follows "#r" or "#R" in a line that gives a rule, unlike a comment such as "#Random".
std::optional<std::string_view> RuleOfComment(std::string_view line);

// In these two, `written` is a rule as the file has it, and must point into the scanner's text.
// Golly uses only its first word. `wanted` overrides it, as in OverrideRule.
absl::StatusOr<std::string_view> RuleWord(const Scanner& in, std::string_view written);
absl::StatusOr<Rule> ChooseRule(const Scanner& in, std::string_view written,
                                std::string_view wanted);
// Whether `grid` comes from the file's own rule, not from the caller's.
bool NamesGrid(std::string_view written, const Grid& grid);

// Where the top-left corner of a pattern of this size goes, if neither the file nor Golly places
// it.
Point DefaultCorner(const Grid& grid, int64_t width, int64_t height);

// Some formats are read twice: first for the rule and the extent, then for the cells. PaintRuns
// builds a tree from the second pass.
using VisitRun = absl::FunctionRef<absl::Status(const Run&)>;
absl::StatusOr<Tree> PaintRuns(const Rule& rule, const Point& corner,
                               absl::FunctionRef<absl::Status(VisitRun)> for_each_run);

// The characters that stand for live cells where a file draws its rows.
inline constexpr std::string_view kLiveSymbols = "O*oXx#@";

// The comments and the header before an RLE file's cells.
struct RlePreamble {
  std::optional<Point> position;
  mpz_class generation;
  bool has_header = false;
  // As the header says, which need not be true.
  int64_t width = 0;
  int64_t height = 0;
  std::string_view rule;

  bool declares_empty() const { return has_header && (width <= 0 || height <= 0); }

  // Golly's place for the first cell, on the grid that the file names.
  Point CornerOnOwnGrid(const Grid& grid) const;
  // On a grid that the caller names, a pattern whose cells take these columns and rows is centred.
  Point CornerOnOtherGrid(const Grid& grid, int64_t columns, int64_t rows) const;
};

// Leaves `in` at the first run.
absl::StatusOr<RlePreamble> ReadRlePreamble(Scanner& in, ReadContext& context);

}  // namespace quern::life
