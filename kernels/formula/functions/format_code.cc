#include "kernels/formula/functions/format_code.h"

#include <algorithm>
#include <array>
#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/scanner.h"

namespace quern::formula::format_code {
namespace {

constexpr size_t kMaxCodeBytes = 255;

constexpr Relation kLess{.symbol = "<", .if_equal = false, .if_greater = false};
constexpr Relation kAtMost{.symbol = "<=", .if_greater = false};
constexpr Relation kEqual{.symbol = "=", .if_less = false, .if_greater = false};
constexpr Relation kUnequal{.symbol = "<>", .if_equal = false};
constexpr Relation kAtLeast{.symbol = ">=", .if_less = false};
constexpr Relation kGreater{.symbol = ">", .if_less = false, .if_equal = false};

// A colour shows nothing, and [$€-407] shows its symbol.
void AddBracketed(std::string_view inside, Section& section) {
  if (std::optional<Condition> condition = Condition::Read(inside)) {
    section.condition = *std::move(condition);
  } else if (inside.starts_with('$')) {
    section.tokens.push_back({kLiteral, std::string(inside.substr(1, inside.find('-') - 1))});
  } else if (!inside.empty() && inside.find_first_not_of("hHmMsS") == std::string_view::npos) {
    section.tokens.push_back({kElapsed, absl::AsciiStrToLower(inside)});
  }
}

bool AdmitsOnlyNegatives(const Condition& condition) {
  return !condition.relation.if_greater && condition.bound <= 0 && !condition.Admits(0);
}

bool IsDigitOrNumeral(const Token& token) {
  return token.is_digit() || (token.text.size() == 1 && absl::ascii_isdigit(token.text[0]));
}

}  // namespace

bool Has(std::span<const Token> tokens, std::string_view kinds) {
  return std::ranges::any_of(
      tokens, [&](const Token& each) { return absl::StrContains(kinds, each.kind); });
}

int CountDigits(Tokens tokens) {
  return static_cast<int>(std::ranges::count_if(tokens, &Token::is_digit));
}

std::optional<Condition> Condition::Read(std::string_view text) {
  Scanner in("format", text);
  for (const Relation& relation : {kUnequal, kAtMost, kAtLeast, kLess, kGreater, kEqual}) {
    if (!in.ConsumeIgnoringCase(relation.symbol)) continue;
    in.SkipWhitespace();
    return Condition{relation, in.TakeNumber().value_or(0)};
  }
  return std::nullopt;
}

bool Condition::Admits(double number) const {
  return number < bound   ? relation.if_less
         : number > bound ? relation.if_greater
                          : relation.if_equal;
}

std::optional<std::vector<Section>> ReadSections(std::string_view code) {
  if (code.size() > kMaxCodeBytes) return std::nullopt;
  std::vector<Section> sections(1);
  for (Scanner in("format", code); !in.AtEnd();) {
    std::vector<Token>& tokens = sections.back().tokens;
    const size_t start = in.offset();
    const auto taken = [&] { return std::string(code.substr(start, in.offset() - start)); };
    const char next = absl::ascii_tolower(in.Peek());
    if (in.ConsumeIgnoringCase("General")) {
      tokens.push_back({kGeneral});
    } else if (in.ConsumeIgnoringCase("AM/PM") || in.ConsumeIgnoringCase("A/P")) {
      tokens.push_back({kHalfDay, taken()});
    } else if (in.ConsumeIgnoringCase("E+") || in.ConsumeIgnoringCase("E-")) {
      tokens.push_back({kExponent, taken()});
    } else if (absl::StrContains("ymdhs", next)) {
      in.TakeWhile([&](char c) { return absl::ascii_tolower(c) == next; });
      tokens.push_back({next, taken()});
    } else if (in.Take(); next == ';') {
      sections.emplace_back();
    } else if (next == '"' || next == '[') {
      const std::string_view inside =
          in.TakeWhile([&](char c) { return c != (next == '[' ? ']' : '"'); });
      if (in.Take() == '\0') return std::nullopt;
      next == '[' ? AddBracketed(inside, sections.back())
                  : tokens.push_back({kLiteral, std::string(inside)});
    } else if (next == '\\') {
      tokens.push_back({kLiteral, std::string(1, in.Take())});
    } else if (next == '_' || next == '*') {  // Padding as wide as a character, or as the cell.
      in.Take();
      in.TakeWhile([](char c) { return (c & 0xC0) == 0x80; });
      tokens.push_back({kLiteral, next == '_' ? " " : ""});
    } else {
      tokens.push_back({absl::StrContains("0#?.,%/@", next) ? next : kLiteral, taken()});
    }
  }
  return sections;
}

std::optional<std::vector<Section>> ReadNumberSections(std::string_view code) {
  std::optional<std::vector<Section>> read = ReadSections(code);
  if (!read) return std::nullopt;
  std::vector<Section>& sections = *read;
  if (sections.size() > 1 && Has(sections.back().tokens, "@")) sections.pop_back();
  if (sections.size() > 3) sections.resize(3);
  Condition& first = sections[0].condition;
  if (sections.size() > 1 && first.admits_all())
    first = {sections.size() > 2 ? kGreater : kAtLeast};
  if (sections.size() > 1 && sections[1].condition.admits_all()) {
    if (sections.size() > 2) sections[1].condition = {kLess};
    sections[1].shows_minus =
        first.relation.if_less || !first.relation.if_greater || first.bound > 0;
  }
  for (Section& section : sections) {
    if (AdmitsOnlyNegatives(section.condition)) section.shows_minus = false;
  }
  if (!sections.back().condition.admits_all()) sections.push_back({{{kGeneral}}});
  return read;
}

DecimalLayout DecimalLayout::Of(Tokens tokens) {
  const auto exponent = std::ranges::find(tokens, kExponent, &Token::kind);
  const auto point = std::ranges::find(tokens.begin(), exponent, '.', &Token::kind);
  DecimalLayout layout{{tokens.begin(), point}, {point, exponent}, {exponent, tokens.end()}};
  for (auto token = tokens.begin(); token != exponent; ++token) {
    if (token->kind == '%') layout.scale += 2;
    if (token->kind != ',' || CountDigits({tokens.begin(), token}) == 0) continue;
    if (CountDigits({token, token < point ? point : exponent}) == 0) {
      layout.scale -= 3;
    } else {
      layout.groups_thousands = true;
    }
  }
  if (!layout.exponent.empty()) layout.scale = 0;
  return layout;
}

std::optional<FractionLayout> FractionLayout::Of(Tokens tokens) {
  const auto slash = std::ranges::find(tokens, '/', &Token::kind);
  const auto bottom = std::find_if(slash, tokens.end(), IsDigitOrNumeral);
  const auto bottom_end = std::find_if_not(bottom, tokens.end(), IsDigitOrNumeral);
  const auto top_end = std::find_if(std::reverse_iterator(slash), tokens.rend(), IsDigitOrNumeral);
  const auto top = std::find_if_not(top_end, tokens.rend(), IsDigitOrNumeral);
  const auto whole_end = std::find_if(top, tokens.rend(), std::mem_fn(&Token::is_digit));
  if (bottom == bottom_end || CountDigits({top.base(), top_end.base()}) == 0) return std::nullopt;
  FractionLayout layout{{tokens.begin(), whole_end.base()},
                        {whole_end.base(), top.base()},
                        {top.base(), top_end.base()},
                        {top_end.base(), bottom},
                        {bottom, bottom_end}};
  std::string numeral;
  for (const Token& token : layout.denominator) numeral += token.text;
  if (!absl::SimpleAtoi(numeral, &layout.fixed_denominator)) layout.fixed_denominator = 0;
  return layout;
}

int FractionLayout::largest_denominator() const {
  constexpr std::array<int, 4> kByDigits = {9, 99, 999, 9999};
  return kByDigits[std::min(denominator.size(), kByDigits.size()) - 1];
}

}  // namespace quern::formula::format_code
