// The comments and the header before an RLE file's cells, and where they place those cells.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/life/formats/readers.h"

namespace quern::life {
namespace {

bool Fits(int64_t length, const Grid::Axis& axis) {
  return length > 0 && (axis.size == 0 || length <= axis.size);
}

// The pairs of a "#CXRLE" line. Other keys than these two are passed over.
absl::Status ReadExtension(Scanner& in, RlePreamble& preamble) {
  while (true) {
    in.TakeWhile(absl::ascii_isblank);
    const std::string_view key = in.TakeWhile([](char c) { return c != '=' && c != '\n'; });
    if (!in.Consume('=')) return absl::OkStatus();
    if (absl::StartsWithIgnoreCase(key, "pos")) {
      ASSIGN_OR_RETURN(preamble.position, ReadPoint(in));
    } else if (absl::StartsWithIgnoreCase(key, "gen")) {
      ASSIGN_OR_RETURN(preamble.generation, ReadGeneration(in));
    }
    in.TakeWhile([](char c) { return !absl::ascii_isspace(c); });
  }
}

// Where runs begin on the header's own line, as they do when a page has joined the lines.
size_t FindRuns(std::string_view line) {
  const size_t end = line.find_first_of("$!");
  if (end == std::string_view::npos) return end;
  const size_t start = line.find_last_of(" \t", end) + 1;
  const bool are_runs =
      HasOnly(line.substr(start, end - start), "0123456789bo.ABCDEFGHIJKLMNOPQRSTUVWX");
  return are_runs ? start : std::string_view::npos;
}

// Some programs add fields of their own, such as "h = 0".
absl::Status ReadHeader(Scanner& in, RlePreamble& preamble) {
  preamble.has_header = true;
  TakeSymbol(in, "x");
  TakeSymbol(in, "=");
  ASSIGN_OR_RETURN(preamble.width, ReadInteger(in, INT32_MIN, INT32_MAX));
  TakeSymbol(in, ",");
  if (!TakeSymbol(in, "y") || !TakeSymbol(in, "=")) return in.Expected("\", y =\"");
  ASSIGN_OR_RETURN(preamble.height, ReadInteger(in, INT32_MIN, INT32_MAX));

  std::string_view fields = in.rest().substr(0, in.rest().find('\n'));
  fields = fields.substr(0, FindRuns(fields));
  const size_t end = in.offset() + fields.size();
  if (const size_t key = absl::AsciiStrToLower(fields).find("rule"); key != std::string::npos) {
    std::string_view written = fields.substr(key + 4);
    written.remove_prefix(std::min(written.find_first_not_of(" \t="), written.size()));
    ASSIGN_OR_RETURN(preamble.rule, RuleWord(in, written));
  } else if (absl::StrContains(fields, '/')) {
    return in.Error("a rule in the header must follow \"rule =\"");
  }
  in.Seek(end);
  return absl::OkStatus();
}

absl::Status ReadRuleComment(const Scanner& in, std::string_view written, RlePreamble& preamble) {
  const bool had_grid = absl::StrContains(preamble.rule, ':');
  ASSIGN_OR_RETURN(preamble.rule, RuleWord(in, written));
  if (!preamble.has_header || !(had_grid || absl::StrContains(preamble.rule, ':'))) {
    return absl::OkStatus();
  }
  return in.ErrorAt(in.OffsetOf(written), "this changes the header's grid; give one rule, there");
}

}  // namespace

Point RlePreamble::CornerOnOwnGrid(const Grid& grid) const {
  if (position) return *position;
  if (!has_header || grid.is_unbounded()) return {};
  if (Fits(width, grid.x) && Fits(height, grid.y)) return {-(width / 2), -(height / 2)};
  return {-(grid.x.size / 2), -(grid.y.size / 2)};
}

Point RlePreamble::CornerOnOtherGrid(const Grid& grid, int64_t columns, int64_t rows) const {
  return position.value_or(DefaultCorner(grid, std::max(Fits(width, grid.x) ? width : 0, columns),
                                         std::max(Fits(height, grid.y) ? height : 0, rows)));
}

absl::StatusOr<RlePreamble> ReadRlePreamble(Scanner& in, ReadContext& context) {
  RlePreamble preamble;
  while (TakeSymbol(in, "#CXRLE")) {
    RETURN_IF_ERROR(ReadExtension(in, preamble));
    in.TakeLine();
  }
  bool has_late_extension = false;
  std::string_view ignored_rule;
  for (in.SkipWhitespace();; in.SkipWhitespace()) {
    if (!preamble.has_header && StartsWithRleHeader(in.rest())) {
      RETURN_IF_ERROR(ReadHeader(in, preamble));
      continue;
    }
    if (in.Peek() != '#' && (in.Peek() != '!' || preamble.has_header)) break;
    const std::string_view line = in.TakeLine();
    has_late_extension = has_late_extension || line.starts_with("#CXRLE");
    const std::optional<std::string_view> written = RuleOfComment(line);
    if (!written) continue;
    if (line.starts_with("#r")) {
      RETURN_IF_ERROR(ReadRuleComment(in, *written, preamble));
    } else if (const auto rule = ParseRule(FirstWord(*written)); rule.ok() && *rule != Rule()) {
      ignored_rule = line;
    }
  }
  if (has_late_extension) {
    context.warnings.emplace_back(
        "as in Golly, a #CXRLE line that does not start the file is a comment, so its position and "
        "generation were not used");
  }
  if (!ignored_rule.empty() && preamble.rule.empty() && context.wanted_rule.empty()) {
    context.warnings.push_back(
        absl::StrCat("as in Golly, ", Quote(ignored_rule),
                     " is a comment in RLE, so the rule is B3/S23; name another in the header"));
  }
  return preamble;
}

}  // namespace quern::life
