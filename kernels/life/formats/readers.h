#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/scanner.h"
#include "kernels/life/board/board.h"

// The reader of each format, and what they share.
namespace quern::life {

// Each is given the text from its first line that is not blank, and the caller's rule.
absl::StatusOr<Board> ReadRle(Scanner& in, std::string_view wanted_rule);
absl::StatusOr<Board> ReadRows(Scanner& in, std::string_view wanted_rule);  // Also Life 1.05.
absl::StatusOr<Board> ReadCellList(Scanner& in, std::string_view wanted_rule);
absl::StatusOr<Board> ReadMacrocell(Scanner& in, std::string_view wanted_rule);

// Takes a symbol in any letter case, and the blanks on both sides of it.
bool TakeSymbol(Scanner& in, std::string_view symbol);
absl::StatusOr<int64_t> ReadInteger(Scanner& in, int64_t least, int64_t most);
absl::StatusOr<mpz_class> ReadGeneration(Scanner& in);
// Two numbers, with a comma or blanks between.
absl::StatusOr<Point> ReadPoint(Scanner& in);
// Takes the blanks that end a line, and its end.
absl::Status EndLine(Scanner& in);

// `written` is a part of the scanner's text.
absl::StatusOr<Rule> ChooseRule(const Scanner& in, std::string_view written,
                                std::string_view wanted);

// Where the corner of a pattern of this size goes if its file does not say.
Point DefaultCorner(const Grid& grid, int64_t width, int64_t height);

}  // namespace quern::life
