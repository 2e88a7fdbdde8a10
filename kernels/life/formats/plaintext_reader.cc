// Patterns that are drawn in rows. Golly has two readers for them, and chooses by the first line:
//
//   After "!"   David Bell's dblife, of which LifeWiki's plaintext is a part. Only "O" is alive, a
//               count may repeat a cell, and blanks are skipped.
//   Otherwise   Any symbol is alive but ".", "," and blanks, and "$" is ten dead cells.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "kernels/life/formats/readers.h"

namespace quern::life {
namespace {

bool IsUsualSymbol(char c) { return absl::StrContains(kLiveSymbols, c); }

std::string QuoteSymbol(char c) { return Quote(std::string_view(&c, 1)); }

// What must be known of the whole file to read any line of it.
struct Style {
  static Style Of(Scanner in) {
    in.SkipWhitespace();
    Style style{.lead = in.Peek()};
    for (; !in.AtEnd(); in.SkipWhitespace()) {
      const std::string_view line = in.TakeLine();
      if (line.starts_with('!')) continue;
      if (line.starts_with('#') && !IsRowOfHashes(line)) {
        style.has_hash_comments = true;
        continue;
      }
      style.has_dots = style.has_dots || absl::StrContains(line, '.');
      style.has_other_symbols = style.has_other_symbols || !IsRowOfHashes(line);
    }
    return style;
  }

  bool is_dblife() const { return lead == '!'; }

  char lead = 0;  // The file's first character.
  bool has_dots = false;
  bool has_other_symbols = false;  // Whether rows hold live symbols other than "#".
  bool has_hash_comments = false;
};

// One pass over the file.
class PlaintextLines {
 public:
  explicit PlaintextLines(const Style& style) : style_(style) {}

  absl::Status Read(Scanner in, VisitRun visit) {
    while (!in.AtEnd()) {
      Scanner start = in;
      const std::string_view line = absl::StripAsciiWhitespace(in.TakeLine());
      if (line.starts_with('!')) {
        RETURN_IF_ERROR(ReadComment(start));
        continue;
      }
      ASSIGN_OR_RETURN(const bool has_cells, HasCells(start, line));
      if (has_cells) RETURN_IF_ERROR(ReadRow(start, visit));
      // In dblife, every line without a "!" takes a row.
      if (has_cells || line.empty() || style_.is_dblife()) ++y_;
    }
    return absl::OkStatus();
  }

  // From the comments that Quern writes.
  std::string_view rule_comment;
  std::optional<Point> position;
  mpz_class generation;

  int64_t width = 0;
  int64_t height = 0;
  char symbol = 0;  // Of the first live cell.

 private:
  // A position or a generation that is not a number is free text.
  absl::Status ReadComment(Scanner in) {
    const auto has_number = [&] { return absl::ascii_isdigit(in.Peek()) || in.Peek() == '-'; };
    if (TakeSymbol(in, "!Rule:")) {
      rule_comment = absl::StripAsciiWhitespace(in.TakeLine());
    } else if (TakeSymbol(in, "!Position:") && has_number()) {
      ASSIGN_OR_RETURN(position, ReadPoint(in));
    } else if (TakeSymbol(in, "!Generation:") && has_number()) {
      ASSIGN_OR_RETURN(generation, ReadGeneration(in));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> HasCells(const Scanner& in, std::string_view line) const {
    if (line.empty()) return false;
    // A command of dblife's editor, such as "5k10h@!".
    if (style_.is_dblife() && line.ends_with("@!")) return false;
    if (!line.starts_with('#') || (style_.lead != '#' && !style_.is_dblife())) return true;
    if (const auto rule = RuleOfComment(line); rule && ParseRule(FirstWord(*rule)).ok()) {
      return in.Error("in plaintext, write the rule after \"!Rule:\"");
    }
    if (!IsRowOfHashes(line)) return false;
    if (height > 0) return true;
    if (style_.has_other_symbols) return false;
    if (!style_.has_hash_comments || absl::StrContains(line, '.')) return true;
    return in.Error("this could be a comment or a row of cells; start the comments with \"!\"");
  }

  absl::Status ReadRow(Scanner in, VisitRun visit) {
    constexpr int kDollarCells = 10;
    const bool is_dblife = style_.is_dblife();
    for (int64_t x = 0; !in.AtEnd() && in.Peek() != '\n';) {
      if (const std::string_view blanks = in.TakeWhile(absl::ascii_isblank); !blanks.empty()) {
        if (!is_dblife) {
          x += std::ssize(blanks);
        } else if (!style_.has_dots && absl::ascii_isgraph(in.Peek())) {
          return in.ErrorAt(in.OffsetOf(blanks),
                            "Golly skips blanks in a file that starts with \"!\"; write dead "
                            "cells as \".\"");
        }
        continue;
      }
      int64_t length = 0;
      if (is_dblife && absl::ascii_isdigit(in.Peek())) {
        ASSIGN_OR_RETURN(length, ReadInteger(in, 1, kMaxSide));
        --length;
      }
      const char c = in.Peek();
      const bool is_dead = c == '.' || (!is_dblife && (c == ',' || c == '$'));
      if (!is_dead && (symbol == 0 || c != symbol)) RETURN_IF_ERROR(AcceptLiveSymbol(in));
      length += std::ssize(in.TakeWhile([c](char next) { return next == c; }));
      if (!is_dead) RETURN_IF_ERROR(visit({x, y_, length, 1}));
      x += c == '$' ? kDollarCells * length : length;
      width = std::max(width, x);
    }
    height = y_ + 1;
    return absl::OkStatus();
  }

  // Golly takes any text for a pattern. Two symbols that are not both known to mean a live cell
  // more likely mean live and dead, or no pattern at all.
  absl::Status AcceptLiveSymbol(const Scanner& in) {
    const char c = in.Peek();
    if (symbol == 0) {
      const bool can_be_alive =
          style_.is_dblife() ? IsUsualSymbol(c) : absl::ascii_isgraph(c) && !absl::ascii_isdigit(c);
      if (!can_be_alive) return in.Expected("\".\", \"O\" or \"*\"");
      symbol = c;
      return absl::OkStatus();
    }
    if (!IsUsualSymbol(symbol)) {
      return in.Error(
          absl::StrCat("this is not RLE, Life 1.05 or 1.06 or macrocell, and as "
                       "plaintext it has both ",
                       QuoteSymbol(symbol), " and ", QuoteSymbol(c), " for live cells"));
    }
    const bool golly_skips_one = style_.is_dblife() && (c == 'O' || symbol == 'O');
    if (IsUsualSymbol(c) && !golly_skips_one) return absl::OkStatus();
    return in.Expected(absl::StrCat("\".\" or ", QuoteSymbol(symbol)));
  }

  const Style& style_;
  int64_t y_ = 0;
};

// Golly reads no rule in plaintext, so people write what they like after "!Rule:".
std::string_view RuleIn(std::string_view comment, ReadContext& context) {
  const auto is_rule = [](std::string_view text) {
    return text.size() > 1 && (text.size() > 2 || !absl::ascii_isalpha(text.back())) &&
           ParseRule(text).ok();
  };
  if (comment.empty() || is_rule(comment)) return comment;
  std::string_view word = FirstWord(comment);
  word = word.substr(0, word.find_last_not_of(".;") + 1);
  // A word in rule notation is meant as a rule even if it cannot be used, like "B9/S" or
  // "R2,C0,M1,S2..3,B3..3,NM", and must give an error.
  const bool is_notation = word.size() > 2 && absl::StrContains("BSRbs", word[0]) &&
                           absl::ascii_isdigit(word[1]) &&
                           word.find_first_of("/,") != std::string_view::npos;
  if (is_notation || is_rule(word)) return word;
  if (context.wanted_rule.empty()) {
    context.warnings.push_back(absl::StrFormat(
        "%s after \"!Rule:\" is a comment and not a rule, so as in Golly the rule is B3/S23",
        Quote(comment)));
  }
  return {};
}

}  // namespace

absl::StatusOr<Board> ReadPlaintext(Scanner& in, ReadContext& context) {
  const Style style = Style::Of(in);
  PlaintextLines lines(style);
  RETURN_IF_ERROR(lines.Read(in, [](const Run&) { return absl::OkStatus(); }));
  Board board{.generation = lines.generation};
  ASSIGN_OR_RETURN(board.rule,
                   ChooseRule(in, RuleIn(lines.rule_comment, context), context.wanted_rule));
  if (style.lead == '#' || (style.lead == 'x' && lines.height > 1)) {
    context.warnings.push_back(absl::StrCat(
        "the pattern was read as rows of cells; Golly would take it for RLE, since it starts with ",
        QuoteSymbol(style.lead)));
  }
  const Point corner =
      lines.position.value_or(DefaultCorner(board.rule.grid, lines.width, lines.height));
  const auto for_each_run = [&](VisitRun visit) { return PlaintextLines(style).Read(in, visit); };
  ASSIGN_OR_RETURN(board.cells, PaintRuns(board.rule, corner, for_each_run));
  return board;
}

}  // namespace quern::life
