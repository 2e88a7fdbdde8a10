#include "kernels/formula/cells/value.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/civil_time.h"
#include "base/text.h"

namespace quern::formula {
namespace {

constexpr std::array<std::string_view, 7> kErrorNames = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!",
                                                         "#NAME?", "#NUM!",   "#N/A"};
constexpr std::ptrdiff_t kMaxTextCharacters = 32'767;  // Excel's limit.

std::optional<double> ParseIsoDate(std::string_view text) {
  absl::CivilDay day;
  if (text.size() != 10 || text[4] != '-' || !absl::ParseCivilTime(text, &day)) return std::nullopt;
  return day - absl::CivilDay(1899, 12, 30);
}

// Takes the group marks out of a whole part such as 1,234,567.
std::optional<std::string> Ungroup(std::string_view whole, char group_mark) {
  if (!absl::StrContains(whole, group_mark)) return std::string(whole);
  std::string digits;
  for (const std::string_view group : absl::StrSplit(whole, group_mark)) {
    const bool fits =
        digits.empty() ? !group.empty() && group.size() <= 3 && group[0] != '0' : group.size() == 3;
    if (!fits || !std::ranges::all_of(group, absl::ascii_isdigit)) return std::nullopt;
    digits += group;
  }
  return digits;
}

std::string Spell(const TextPool& texts, double cell) {
  if (is_text(cell)) return std::string(texts.text(content_of(cell)));
  if (is_blank(cell)) return "";
  if (is_logical(cell)) return content_of(cell) != 0 ? "TRUE" : "FALSE";
  std::string shown = absl::StrFormat("%.15G", stored(cell));
  if (std::abs(cell) < 1e-9 || std::abs(cell) >= 1e20) return shown;
  std::array<char, 40> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(),
                                       ParseNumber(shown).value_or(cell), std::chars_format::fixed)
                             .ptr};
}

}  // namespace

std::string_view ErrorName(double cell) { return kErrorNames[content_of(cell)]; }

std::optional<double> ErrorNamedAt(std::string_view text) {
  for (u32 kind = 0; kind < kErrorNames.size(); ++kind) {
    if (absl::StartsWithIgnoreCase(text, kErrorNames[kind])) return error(kind);
  }
  return std::nullopt;
}

std::optional<double> ErrorNamed(std::string_view text) {
  const std::optional<double> named = ErrorNamedAt(text);
  return named && ErrorName(*named).size() == text.size() ? named : std::nullopt;
}

std::optional<double> ParseTypedNumber(std::string_view text, char decimal_mark) {
  text = absl::StripAsciiWhitespace(text);
  if (decimal_mark == '.') {
    if (const std::optional<double> plain = ParseNumber(text)) return plain;
  }
  if (std::ranges::none_of(text, absl::ascii_isdigit)) return std::nullopt;
  if (const std::optional<double> date = ParseIsoDate(text)) return date;

  const bool in_brackets = text.starts_with('(') && text.ends_with(')');
  if (in_brackets) text = text.substr(1, text.size() - 2);
  const bool negative =
      in_brackets || absl::ConsumePrefix(&text, "-") || absl::ConsumePrefix(&text, "−");
  for (const std::string_view currency : {"$", "€", "£"}) {
    if (absl::ConsumePrefix(&text, currency) || absl::ConsumeSuffix(&text, currency)) break;
  }
  const bool percent = absl::ConsumeSuffix(&text, "%");
  text = absl::StripAsciiWhitespace(text);

  const size_t mark = std::min(text.size(), text.find(decimal_mark));
  std::optional<std::string> plain = Ungroup(text.substr(0, mark), decimal_mark == '.' ? ',' : '.');
  if (!plain || (negative && plain->starts_with('-'))) return std::nullopt;
  if (mark < text.size()) plain->append(".").append(text.substr(mark + 1));
  // Moving the exponent keeps 6.51% the same double as 0.0651.
  const std::optional<double> number = ParseNumber(percent ? *plain + "e-2" : *plain);
  return number && negative ? std::optional(-*number) : number;
}

double op_join(Texts texts, double a, double b) {
  if (is_error(a) || is_error(b)) return is_error(a) ? a : b;
  const std::string joined = Spell(*texts, a) + Spell(*texts, b);
  const auto characters = std::ranges::count_if(joined, [](char c) { return !U8_IS_TRAIL(c); });
  return characters > kMaxTextCharacters ? error(ERROR_VALUE) : texts->Add(joined);
}

}  // namespace quern::formula
