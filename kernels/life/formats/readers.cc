#include "kernels/life/formats/readers.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "base/text.h"
#include "kernels/life/formats/patterns.h"

namespace quern::life {
namespace {

std::string_view TakeNumeral(Scanner& in) {
  in.TakeWhile(absl::ascii_isblank);
  return in.TakeWhile([](char c) { return absl::ascii_isdigit(c) || c == '-' || c == '+'; });
}

absl::StatusOr<mpz_class> ReadLargeInteger(Scanner& in) {
  const std::string_view numeral = TakeNumeral(in);
  if (numeral.empty()) return in.Expected("a number");
  const bool has_sign = !absl::ascii_isdigit(numeral.front());
  absl::StatusOr<mpz_class> number = ParseBigInteger("pattern", numeral.substr(has_sign ? 1 : 0));
  if (!number.ok() || numeral.find_first_of("+-", 1) != std::string_view::npos) {
    return in.ErrorAt(in.OffsetOf(numeral), "expected a whole number of at most 65,536 bits");
  }
  return numeral.front() == '-' ? mpz_class(-*number) : *number;
}

bool HasOnly(std::string_view line, std::string_view characters) {
  return line.find_first_not_of(characters) == std::string_view::npos;
}

// Goes by the header if there is one, and otherwise by the first line of cells.
absl::StatusOr<Board> ReadAnyFormat(Scanner& in, std::string_view rule) {
  Scanner ahead = in;
  if (TakeSymbol(ahead, "[M2]")) return ReadMacrocell(in, rule);
  if (TakeSymbol(ahead, "#Life")) {
    return TakeSymbol(ahead, "1.06") ? ReadCellList(in, rule) : ReadRows(in, rule);
  }
  if (TakeSymbol(ahead, "#MCell")) return in.Error("MCell files are not read; save it as RLE");
  const bool starts_as_plaintext = ahead.Peek() == '!';
  for (; ahead.Peek() == '#' || ahead.Peek() == '!'; ahead.SkipWhitespace()) ahead.TakeLine();
  const std::string_view cells = ahead.rest();
  const std::string_view line = ahead.TakeLine();
  if (HasOnly(line, "0123456789+- \t") && line.find_first_of(" \t") != std::string_view::npos &&
      !absl::StrContains(cells, '!')) {
    return ReadCellList(in, rule);
  }
  const bool has_runs = cells.find_first_of("$=") != std::string_view::npos ||
                        absl::EndsWith(absl::StripAsciiWhitespace(line), "!");
  const bool has_rows =
      line.empty() ? starts_as_plaintext
      : HasOnly(line, ".*Oo \t")
          ? starts_as_plaintext || !has_runs
          : !has_runs && (starts_as_plaintext || HasOnly(line.substr(0, 1), ".*O"));
  return has_rows ? ReadRows(in, rule) : ReadRle(in, rule);
}

}  // namespace

absl::StatusOr<Board> ReadPattern(std::string_view file, std::string_view rule) {
  ASSIGN_OR_RETURN(const std::string text, DecodeText("pattern", file));
  Scanner in("pattern", text);
  while (true) {
    Scanner ahead = in;
    if (ahead.AtEnd()) return in.Error("it is empty");
    if (!HasOnly(ahead.TakeLine(), " \t")) break;
    in = ahead;
  }
  ASSIGN_OR_RETURN(Board board, ReadAnyFormat(in, rule));
  const Box bounds = board.Bounds();
  if (Intersection(bounds, SpanOf(board.rule.grid, bounds)) != bounds) {
    return InvalidInput("pattern", absl::StrFormat("its %s do not fit the grid of %s",
                                                   Describe(bounds), FormatRule(board.rule)));
  }
  return board;
}

bool TakeSymbol(Scanner& in, std::string_view symbol) {
  in.TakeWhile(absl::ascii_isblank);
  const bool found = in.ConsumeIgnoringCase(symbol);
  in.TakeWhile(absl::ascii_isblank);
  return found;
}

absl::StatusOr<int64_t> ReadInteger(Scanner& in, int64_t least, int64_t most) {
  const std::string_view numeral = TakeNumeral(in);
  int64_t value = 0;
  if (absl::SimpleAtoi(numeral, &value) && value >= least && value <= most) return value;
  return in.ErrorAt(in.OffsetOf(numeral),
                    absl::StrFormat("expected a number from %d to %d", least, most));
}

absl::StatusOr<mpz_class> ReadGeneration(Scanner& in) {
  in.TakeWhile(absl::ascii_isblank);
  if (!absl::ascii_isdigit(in.Peek())) return in.Expected("a generation");
  return ReadLargeInteger(in);
}

absl::StatusOr<Point> ReadPoint(Scanner& in) {
  Point point;
  ASSIGN_OR_RETURN(point.x, ReadLargeInteger(in));
  TakeSymbol(in, ",");
  ASSIGN_OR_RETURN(point.y, ReadLargeInteger(in));
  return point;
}

absl::Status EndLine(Scanner& in) {
  in.TakeWhile(absl::ascii_isblank);
  return in.AtEnd() || in.Consume('\n') ? absl::OkStatus() : in.Expected("the end of the line");
}

absl::StatusOr<Rule> ChooseRule(const Scanner& in, std::string_view written,
                                std::string_view wanted) {
  if (!wanted.empty()) RETURN_IF_ERROR(ParseRule(wanted).status());
  written = absl::StripAsciiWhitespace(written);
  absl::StatusOr<Rule> rule = OverrideRule(written, wanted);
  if (rule.ok()) return rule;
  const TextPosition place =
      PositionOf(in.ErrorAt(in.OffsetOf(written), "")).value_or(TextPosition());
  return WithContext(rule.status(), absl::StrFormat("in %s on line %d of the pattern",
                                                    Quote(written), place.line));
}

Point DefaultCorner(const Grid& grid, int64_t width, int64_t height) {
  const Box centred = Centred(width, height);
  return grid.is_unbounded() ? Point() : Point{centred.left, centred.top};
}

}  // namespace quern::life
