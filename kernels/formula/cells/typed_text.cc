#include "kernels/formula/cells/typed_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/civil_time.h"
#include "base/text.h"

namespace quern::formula {
namespace {

bool AllDigits(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

// Takes the separators out of a whole part such as 1,234,567.
std::optional<std::string> Ungroup(std::string_view whole, char group_mark) {
  const std::array<char, 3> separators = {group_mark, ' ', '\''};
  const size_t first = whole.find_first_of({separators.data(), separators.size()});
  if (first == std::string_view::npos) return std::string(whole);
  if (first == 0 || first > 3 || whole.front() == '0') return std::nullopt;
  std::string digits;
  for (const std::string_view group : absl::StrSplit(whole, whole[first])) {
    if (!AllDigits(group) || (!digits.empty() && group.size() != 3)) return std::nullopt;
    digits += group;
  }
  return digits;
}

// Moving the exponent keeps 6.51% the same double as 0.0651.
std::optional<double> ReadDigits(std::string_view text, char decimal_mark, bool negative,
                                 bool percent) {
  const size_t mark = std::min(text.size(), text.find(decimal_mark));
  std::optional<std::string> plain = Ungroup(text.substr(0, mark), decimal_mark == '.' ? ',' : '.');
  if (!plain) return std::nullopt;
  if (mark < text.size()) plain->append(".").append(text.substr(mark + 1));
  return ParseNumber((negative ? "-" : "") + *plain + (percent ? "e-2" : ""));
}

// A day or a month; 0 for anything else.
int SmallNumber(std::string_view text) {
  int number = 0;
  return text.size() <= 2 && absl::SimpleAtoi(text, &number) ? number : 0;
}

// From a number, or an English name or its first letters. 0 if it is neither.
int Month(std::string_view text) {
  constexpr std::array<std::string_view, 12> kNames = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  for (size_t i = 0; i < kNames.size() && text.size() >= 3; ++i) {
    if (absl::StartsWithIgnoreCase(kNames[i], text)) return static_cast<int>(i + 1);
  }
  return SmallNumber(text);
}

std::optional<double> SerialNumber(std::string_view year_text, std::string_view month_text,
                                   std::string_view day_text) {
  int year = 0;
  if (year_text.size() != 4 || !absl::SimpleAtoi(year_text, &year) || year < 1900) {
    return std::nullopt;
  }
  const absl::CivilDay date(year, Month(month_text), SmallNumber(day_text));
  if (date.month() != Month(month_text) || date.day() != SmallNumber(day_text)) return std::nullopt;
  // Excel counts a 29 February 1900.
  return date - absl::CivilDay(1899, 12, date < absl::CivilDay(1900, 3, 1) ? 31 : 30);
}

Readings ReadDay(std::string_view text) {
  if (text.size() < 8 || text.size() > 20) return {};
  const std::vector<std::string_view> parts =
      absl::StrSplit(text, absl::ByAnyChar("-/., "), absl::SkipEmpty());
  if (parts.size() != 3) return {};
  if (const std::optional<double> year_first = SerialNumber(parts[0], parts[1], parts[2])) {
    return {year_first, year_first};
  }
  const Readings readings = {SerialNumber(parts[2], parts[0], parts[1]),
                             SerialNumber(parts[2], parts[1], parts[0])};
  if (!AllDigits(parts[0]) || !AllDigits(parts[1])) return {readings.Only(), readings.Only()};
  // Dots are used only where the day comes first.
  return absl::StrContains(text, '.') ? Readings{readings.european, readings.european} : readings;
}

}  // namespace

Readings ReadNumber(std::string_view text) {
  if (const std::optional<double> plain = ParseNumber(text)) {
    const size_t point = text.find('.');
    if (point == std::string_view::npos) return {plain, plain};
    if (text.size() - point != 4) return {plain};  // Unlike 1.234, it cannot be grouped.
  }
  if (std::ranges::none_of(text, absl::ascii_isdigit)) return {};

  const std::string tidied =
      absl::StrReplaceAll(text, {{"\u00A0", " "}, {"\u202F", " "}, {"\u2212", "-"}});
  text = absl::StripAsciiWhitespace(tidied);
  const bool in_brackets = text.starts_with('(') && text.ends_with(')');
  if (in_brackets) text = text.substr(1, text.size() - 2);
  const bool negative =
      in_brackets || absl::ConsumePrefix(&text, "-") || absl::ConsumeSuffix(&text, "-");
  for (const std::string_view currency : {"$", "€", "£"}) {
    if (absl::ConsumePrefix(&text, currency) || absl::ConsumeSuffix(&text, currency)) break;
  }
  const bool percent = absl::ConsumeSuffix(&text, "%");
  text = absl::StripAsciiWhitespace(text);
  return {ReadDigits(text, '.', negative, percent), ReadDigits(text, ',', negative, percent)};
}

Readings ReadDate(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return ReadDay(text);
  const size_t gap = text.find_last_of(" T", colon);
  if (gap == std::string_view::npos) return {};
  const std::optional<double> time = ReadTime(text.substr(gap + 1));
  Readings readings = time ? ReadDay(text.substr(0, gap)) : Readings();
  if (time && readings.american) *readings.american += *time;
  if (time && readings.european) *readings.european += *time;
  return readings;
}

std::optional<double> ReadTime(std::string_view text) {
  if (!absl::StrContains(text, ':')) return std::nullopt;
  const bool is_pm = absl::EndsWithIgnoreCase(text, "PM");
  const bool has_half = is_pm || absl::EndsWithIgnoreCase(text, "AM");
  text = absl::StripAsciiWhitespace(text.substr(0, text.size() - (has_half ? 2 : 0)));
  const std::vector<std::string_view> parts = absl::StrSplit(text, ':');
  if (parts.size() > 3 || !AllDigits(parts[0]) || !AllDigits(parts[1])) return std::nullopt;
  const double hours = ParseNumber(parts[0]).value_or(-1);
  const double minutes = ParseNumber(parts[1]).value_or(-1);
  const double seconds = parts.size() == 3 ? ParseNumber(parts[2]).value_or(-1) : 0;
  if (std::min({hours, minutes, seconds}) < 0 || std::max(minutes, seconds) >= 60 ||
      hours > (has_half ? 12 : 9999)) {
    return std::nullopt;
  }
  const double hour = has_half ? std::fmod(hours, 12) + (is_pm ? 12 : 0) : hours;
  return (3600 * hour + 60 * minutes + seconds) / 86400;
}

std::optional<double> NumberSpelt(std::string_view text) {
  if (std::ranges::none_of(text, absl::ascii_isdigit)) return std::nullopt;
  if (const std::optional<double> number = ReadNumber(text).american) return number;
  if (const std::optional<double> date = ReadDate(text).Only()) return date;
  return ReadTime(text);
}

}  // namespace quern::formula
