#include "kernels/life/formats/readers.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "base/text.h"
#include "kernels/life/board/tree_builder.h"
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

}  // namespace

absl::StatusOr<Board> ReadPattern(std::string_view file, std::string_view rule,
                                  std::vector<std::string>* warnings) {
  constexpr std::string_view kDosEndOfFile = "\x1A";
  ASSIGN_OR_RETURN(const std::string text,
                   DecodeLines("pattern", absl::StripSuffix(file, kDosEndOfFile)));
  Scanner in("pattern", text);
  while (true) {
    Scanner ahead = in;
    if (ahead.AtEnd()) return in.Error("it is empty");
    if (!HasOnly(ahead.TakeLine(), " \t")) break;
    in = ahead;
  }
  ASSIGN_OR_RETURN(const Reader read, ChooseReader(in));
  ReadContext context{rule};
  ASSIGN_OR_RETURN(Board board, read(in, context));
  const Box bounds = board.Bounds();
  if (Intersection(bounds, SpanOf(board.rule.grid, bounds)) != bounds) {
    return InvalidInput("pattern", absl::StrFormat("its %s do not fit the grid of %s",
                                                   Describe(bounds), FormatRule(board.rule)));
  }
  if (warnings != nullptr) *warnings = std::move(context.warnings);
  return board;
}

bool HasOnly(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

bool IsRowOfHashes(std::string_view line) { return HasOnly(line, "#. \t"); }

bool StartsWithRleHeader(std::string_view text) {
  Scanner in("pattern", text);
  return TakeSymbol(in, "x") && in.Consume('=');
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

std::string_view FirstWord(std::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return absl::StripSuffix(text.substr(0, text.find_first_of(" \t")), ",");
}

std::optional<std::string_view> RuleOfComment(std::string_view line) {
  Scanner in("pattern", line);
  if (!in.ConsumeIgnoringCase("#r")) return std::nullopt;
  if (in.ConsumeIgnoringCase("ule")) {
    if (absl::ascii_isalpha(in.Peek())) return std::nullopt;
    if (!TakeSymbol(in, "=")) TakeSymbol(in, ":");
    return in.rest();
  }
  const bool is_rule = absl::ascii_isblank(in.Peek()) || absl::ascii_isdigit(in.Peek()) ||
                       ParseRule(FirstWord(in.rest())).ok();
  return is_rule ? std::optional(in.rest()) : std::nullopt;
}

absl::StatusOr<std::string_view> RuleWord(const Scanner& in, std::string_view written) {
  written = absl::StripAsciiWhitespace(written);
  const std::string_view word = FirstWord(written);
  if (word == written) return word;
  const absl::StatusOr<Rule> whole = ParseRule(written);
  if (!whole.ok()) return word;
  const absl::StatusOr<Rule> part = ParseRule(word);
  if (!part.ok() || *part == *whole) return written;
  return in.ErrorAt(in.OffsetOf(written),
                    absl::StrFormat("Golly would read only %s of the rule %s; remove its blanks",
                                    Quote(word), Quote(written)));
}

absl::StatusOr<Rule> ChooseRule(const Scanner& in, std::string_view written,
                                std::string_view wanted) {
  if (!wanted.empty()) RETURN_IF_ERROR(ParseRule(wanted).status());
  absl::StatusOr<Rule> rule = OverrideRule(written, wanted);
  if (rule.ok()) return rule;
  const TextPosition place =
      PositionOf(in.ErrorAt(in.OffsetOf(written), "")).value_or(TextPosition());
  return WithContext(rule.status(), absl::StrFormat("in %s on line %d of the pattern",
                                                    Quote(written), place.line));
}

bool NamesGrid(std::string_view written, const Grid& grid) {
  const absl::StatusOr<Rule> own = OverrideRule(written, "B3/S23");
  return own.ok() && own->grid == grid;
}

Point DefaultCorner(const Grid& grid, int64_t width, int64_t height) {
  const Box centred = Centred(width, height);
  return grid.is_unbounded() ? Point() : Point{centred.left, centred.top};
}

absl::StatusOr<Tree> PaintRuns(const Rule& rule, const Point& corner,
                               absl::FunctionRef<absl::Status(VisitRun)> for_each_run) {
  Canvas canvas(rule.transition.planes(), corner);
  RETURN_IF_ERROR(for_each_run([&](const Run& run) { return canvas.Add(run); }));
  return std::move(canvas).Finish();
}

}  // namespace quern::life
