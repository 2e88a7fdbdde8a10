#include "kernels/life/rule.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/scanner.h"
#include "base/status_macros.h"

namespace quern::life {
namespace {

absl::StatusOr<uint16_t> ReadCounts(Scanner& in) {
  uint16_t counts = 0;
  while (absl::ascii_isdigit(in.Peek())) {
    if (in.Peek() == '9') return in.Error("a cell has at most 8 neighbours");
    counts |= 1 << (in.Take() - '0');
  }
  return counts;
}

absl::StatusOr<Transition> ReadTransition(Scanner& in) {
  if (in.ConsumeIgnoringCase("life")) return Transition();

  const bool birth_first = in.ConsumeIgnoringCase("b");
  const bool has_letters = birth_first || in.ConsumeIgnoringCase("s");
  if (!has_letters && !absl::ascii_isdigit(in.Peek()) && in.Peek() != '/') {
    return in.Expected("a rule such as B3/S23");
  }
  ASSIGN_OR_RETURN(const uint16_t first, ReadCounts(in));
  const bool has_slash = in.Consume('/');
  if (has_letters ? !in.ConsumeIgnoringCase(birth_first ? "s" : "b") : !has_slash) {
    return in.Expected(!has_letters  ? "\"/\" and the birth counts"
                       : birth_first ? "\"/S\" and the survival counts"
                                     : "\"/B\" and the birth counts");
  }
  ASSIGN_OR_RETURN(const uint16_t second, ReadCounts(in));
  return birth_first ? Transition{first, second} : Transition{second, first};
}

absl::StatusOr<int64_t> ReadSide(Scanner& in) {
  in.SkipWhitespace();
  const size_t start = in.offset();
  int64_t side = 0;
  if (!absl::SimpleAtoi(in.TakeWhile(absl::ascii_isdigit), &side) || side < 1 || side > kMaxSide) {
    return in.ErrorAt(start, absl::StrCat("expected a side of 1 to ", kMaxSide, " cells"));
  }
  return side;
}

absl::StatusOr<Grid> ReadGrid(Scanner& in) {
  Grid grid{.topology = Topology::kTorus};
  if (in.ConsumeIgnoringCase("p")) {
    grid.topology = Topology::kPlane;
  } else if (!in.ConsumeIgnoringCase("t")) {
    return in.Expected("T for a torus or P for a plane");
  }
  ASSIGN_OR_RETURN(grid.width, ReadSide(in));
  ASSIGN_OR_RETURN(grid.height, in.Consume(',') ? ReadSide(in) : grid.width);
  return grid;
}

std::string FormatCounts(uint16_t counts) {
  std::string digits;
  for (int count = 0; count <= 8; ++count) {
    if (counts >> count & 1) absl::StrAppend(&digits, count);
  }
  return digits;
}

}  // namespace

absl::StatusOr<Rule> ParseRule(std::string_view text) {
  Scanner in("rule", text);
  in.SkipWhitespace();
  Rule rule;
  ASSIGN_OR_RETURN(rule.transition, ReadTransition(in));
  if (in.Consume(':')) {
    ASSIGN_OR_RETURN(rule.grid, ReadGrid(in));
  }
  in.SkipWhitespace();
  if (!in.AtEnd()) return in.Expected("the end of a two-state B/S rule");
  return rule;
}

std::string FormatRule(const Rule& rule) {
  std::string text = absl::StrCat("B", FormatCounts(rule.transition.birth), "/S",
                                  FormatCounts(rule.transition.survival));
  if (rule.grid) {
    absl::StrAppend(&text, rule.grid->topology == Topology::kTorus ? ":T" : ":P", rule.grid->width,
                    ",", rule.grid->height);
  }
  return text;
}

}  // namespace quern::life
