#include "kernels/formula/functions/number_format.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/scanner.h"
#include "kernels/formula/functions/dates.h"

namespace quern::formula {
namespace {

constexpr size_t kMaxCodeBytes = 255;

// Besides these, a token's kind is its character: one of "0#?.,%/@", or of "ymdhs" for a run.
constexpr char kLiteral = '"', kExponent = 'E', kGeneral = 'G', kHalfDay = 'A', kElapsed = '[';

struct Token {
  char kind;
  std::string text;  // What it shows, once that is known.

  bool is_digit() const { return kind == '0' || kind == '#' || kind == '?'; }
};

using Tokens = std::span<Token>;

struct Section {
  bool Has(std::string_view kinds) const {
    return std::ranges::any_of(
        tokens, [&](const Token& each) { return absl::StrContains(kinds, each.kind); });
  }
  bool Admits(double number) const {
    return absl::StrContains(relation, number < bound ? '<' : number > bound ? '>' : '=');
  }

  std::vector<Token> tokens;
  std::string_view relation;  // Of a condition such as [>=100].
  double bound = 0;
};

// A colour shows nothing, and [$€-407] shows its symbol.
void AddBracketed(std::string_view inside, Section& section) {
  Scanner in("format", inside);
  if (const std::string_view relation = in.TakeWhile([](char c) { return c >= '<' && c <= '>'; });
      !relation.empty()) {
    section.relation = relation;
    section.bound = in.TakeNumber().value_or(0);
  } else if (in.Consume('$')) {
    section.tokens.push_back(
        {kLiteral, std::string(in.TakeWhile([](char c) { return c != '-'; }))});
  } else if (!inside.empty() && inside.find_first_not_of("hHmMsS") == std::string_view::npos) {
    section.tokens.push_back({kElapsed, absl::AsciiStrToLower(inside)});
  }
}

std::optional<std::vector<Section>> ReadCode(std::string_view code) {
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

std::string Joined(std::span<const Token> tokens) {
  std::string text;
  for (const Token& token : tokens) text += token.text;
  return text;
}

// The digits of size * 10^shift rounded to a whole number, by way of its 15 significant digits.
// Empty for 0.
std::string DigitsOf(double size, int shift) {
  const std::string scientific = absl::StrFormat("%.14e", size);
  const int length = std::stoi(scientific.substr(17)) + 1 + shift;
  std::string digits = scientific[0] + scientific.substr(2, 14);
  if (size == 0 || length < 0) return "";
  if (length >= 15) return digits.append(length - 15, '0');
  const int64_t rounded = std::stoll("0" + digits.substr(0, length)) + (digits[length] >= '5');
  return rounded == 0 ? "" : std::to_string(rounded);
}

std::string_view Padding(const Token& token) {
  return token.kind == '0' ? "0" : token.kind == '?' ? " " : "";
}

// From the right. The first placeholder takes all the digits that are left.
void FillWhole(Tokens tokens, std::string digits, bool groups = false) {
  const auto first = std::ranges::find_if(tokens, &Token::is_digit);
  int written = 0;
  for (auto token = tokens.end(); token != first;) {
    if (!(--token)->is_digit()) continue;
    token->text = digits.empty() && token->kind != '0' ? Padding(*token) : "";
    if (digits.empty() && token->kind == '0') digits = "0";
    for (bool goes_on = !digits.empty(); goes_on; goes_on = token == first && !digits.empty()) {
      if (groups && written > 0 && written % 3 == 0) token->text.insert(0, ",");
      token->text.insert(0, 1, digits.back());
      digits.pop_back();
      ++written;
    }
  }
}

void FillDecimals(Tokens tokens, std::string_view digits) {
  for (Token& token : tokens) {
    if (!token.is_digit()) continue;
    token.text = digits.find_first_not_of('0') == std::string_view::npos ? Padding(token)
                                                                         : digits.substr(0, 1);
    digits.remove_prefix(1);
  }
}

int CountDigits(Tokens tokens) {
  return static_cast<int>(std::ranges::count_if(tokens, &Token::is_digit));
}

// These say whether the number shows as anything but 0.
bool FillDecimal(Tokens tokens, double size) {
  const auto exponent = std::ranges::find(tokens, kExponent, &Token::kind);
  const auto point = std::ranges::find(tokens.begin(), exponent, '.', &Token::kind);
  const Tokens whole(tokens.begin(), point), decimals(point, exponent);
  const int places = CountDigits(decimals);
  int shift = places;
  bool groups = false;
  for (auto token = tokens.begin(); token != exponent; ++token) {
    if (token->kind == '%') shift += 2;
    if (token->kind != ',' || CountDigits({tokens.begin(), token}) == 0) continue;
    token->text = "";
    if (CountDigits({token, token < point ? point : exponent}) == 0) {
      shift -= 3;
    } else {
      groups = true;
    }
  }
  if (exponent != tokens.end()) {
    const int width = std::max(1, CountDigits(whole));
    const auto power_for = [&](int magnitude) {
      return whole.empty() || whole.front().kind != '#'
                 ? magnitude + 1 - CountDigits(whole)
                 : magnitude - (magnitude % width + width) % width;
    };
    int magnitude = size == 0 ? 0 : static_cast<int>(std::floor(std::log10(size)));
    if (std::ssize(DigitsOf(size, shift - power_for(magnitude))) > places + CountDigits(whole))
      ++magnitude;
    const int power = size == 0 ? 0 : power_for(magnitude);
    shift -= power;
    exponent->text = exponent->text[0] + std::string(power < 0                  ? "-"
                                                     : exponent->text[1] == '+' ? "+"
                                                                                : "");
    FillWhole({exponent, tokens.end()}, std::to_string(std::abs(power)));
  }
  std::string digits = DigitsOf(size, shift);
  const bool shows = !digits.empty();
  digits.insert(0, std::max<ptrdiff_t>(0, places - std::ssize(digits)), '0');
  const std::string before = digits.substr(0, digits.size() - places);
  if (CountDigits(whole) == 0 && point != exponent) point->text.insert(0, before);
  FillWhole(whole, before, groups);
  FillDecimals(decimals, std::string_view(digits).substr(before.size()));
  return shows;
}

bool FillFraction(Tokens tokens, Tokens::iterator slash, double size) {
  auto top = slash, bottom = slash + 1;
  while (top != tokens.begin() && (top - 1)->is_digit()) --top;
  std::string fixed;
  for (; bottom != tokens.end() &&
         (bottom->is_digit() || absl::ascii_isdigit(bottom->text.c_str()[0]));
       ++bottom) {
    fixed += std::exchange(bottom->text, "");
  }
  const Tokens whole(tokens.begin(), top);
  double units = CountDigits(whole) > 0 ? std::floor(size) : 0;
  const double part = size - units;
  int denominator = 0;
  if (!absl::SimpleAtoi(fixed, &denominator) || denominator == 0) {
    const auto miss = [&](int by) { return std::abs(part - std::round(part * by) / by); };
    denominator = 1;
    for (int by = 2; by < std::pow(10, std::min<size_t>(4, fixed.size())); ++by) {
      if (miss(by) < miss(denominator) - 1e-15) denominator = by;
    }
  }
  double numerator = std::round(part * denominator);
  if (CountDigits(whole) > 0 && numerator == denominator)
    units += std::exchange(numerator, 0) / denominator;
  FillWhole(whole, units == 0 && numerator == 0 ? "0" : DigitsOf(units, 0));
  FillWhole({top, slash}, absl::StrFormat("%.0f", numerator));
  slash->text = absl::StrFormat("/%-*d", static_cast<int>(fixed.size()), denominator);
  if (numerator == 0 && CountDigits(whole) > 0) {
    for (Token& token : Tokens(top, bottom)) token.text.assign(token.text.size(), ' ');
  }
  return units + numerator > 0;
}

// An m is minutes if it follows hours or comes before seconds.
bool IsMinutes(Tokens tokens, Tokens::iterator m) {
  const auto unit_of = [](const Token& token) {
    return token.kind == kElapsed                   ? token.text[0]
           : absl::StrContains("ymdhs", token.kind) ? token.kind
                                                    : '\0';
  };
  const auto after = std::find_if(m + 1, tokens.end(), unit_of);
  const auto before = std::find_if(std::reverse_iterator(m), tokens.rend(), unit_of);
  return (after != tokens.end() && unit_of(*after) == 's') ||
         (before != tokens.rend() && unit_of(*before) == 'h');
}

std::string ShowDate(Section& section, double serial) {
  constexpr std::array<std::string_view, 12> kMonths = {
      "January", "February", "March",     "April",   "May",      "June",
      "July",    "August",   "September", "October", "November", "December"};
  constexpr std::array<std::string_view, 7> kDays = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                     "Friday", "Saturday", "Sunday"};
  const Tokens tokens = section.tokens;
  const int places = std::min(3, CountDigits(tokens));
  const auto ticks_a_second = static_cast<int64_t>(whole_power(10, places));
  const int64_t ticks = std::llround(serial * 86400 * ticks_a_second),
                seconds = ticks / ticks_a_second;
  const auto day = static_cast<i32>(seconds / 86400);
  const int64_t hour = seconds / 3600 % 24;
  const Date date = date_of(day);
  std::string decimals = absl::StrFormat("%0*d", places, ticks % ticks_a_second), shown;
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    const size_t length = token->text.size();
    const auto number = [&](int64_t value) {
      return absl::StrFormat("%0*d", length > 1 ? 2 : 1, value);
    };
    const auto name = [&](std::string_view whole) {
      return whole.substr(0, length == 3 ? 3 : whole.size());
    };
    switch (token->kind) {
      case 'y':
        shown += length > 2 ? std::to_string(date.year) : absl::StrFormat("%02d", date.year % 100);
        break;
      case 'm':
        if (length > 2) {
          shown +=
              length == 5 ? kMonths[date.month - 1].substr(0, 1) : name(kMonths[date.month - 1]);
        } else {
          shown += number(IsMinutes(tokens, token) ? seconds / 60 % 60 : date.month);
        }
        break;
      case 'd':
        shown += length > 2 ? std::string(name(kDays[day_of_week(day, 0)])) : number(date.day);
        break;
      case 'h':
        shown += number(section.Has({&kHalfDay, 1}) ? (hour + 11) % 12 + 1 : hour);
        break;
      case 's':
        shown += number(seconds % 60);
        break;
      case '0':
        shown += std::exchange(decimals, "");
        break;
      case kElapsed:
        shown += number(seconds / (token->text[0] == 'h' ? 3600 : token->text[0] == 'm' ? 60 : 1));
        break;
      case kHalfDay:
        shown += length == 3 ? token->text.substr(hour < 12 ? 0 : 2, 1) : hour < 12 ? "AM" : "PM";
        break;
      default:
        shown += token->text;
    }
  }
  return shown;
}

}  // namespace

std::optional<std::string> ShowNumber(double number, std::string_view code) {
  std::optional<std::vector<Section>> read = ReadCode(code);
  if (!read) return std::nullopt;
  std::vector<Section>& sections = *read;
  if (sections.size() > 1 && sections.back().Has("@")) sections.pop_back();
  const bool has_conditions = !sections[0].relation.empty();
  size_t chosen = number < 0 && sections.size() > 1    ? 1
                  : number == 0 && sections.size() > 2 ? 2
                                                       : 0;
  if (has_conditions) {
    for (chosen = 0; chosen + 1 < sections.size(); ++chosen) {
      if (sections[chosen].relation.empty() || sections[chosen].Admits(number)) break;
    }
  }
  Section& section = sections[chosen];
  const bool shows_sign = number < 0 && (chosen == 0 || has_conditions);
  const double size = std::abs(number);
  if (section.Has("ymdhsA[")) {
    if (shows_sign || !is_date(size)) return std::nullopt;
    return ShowDate(section, size);
  }
  const Tokens tokens = section.tokens;
  for (Token& token : tokens) {
    if (token.kind == kGeneral || token.kind == '@')
      token.text = absl::StrFormat("%.*G", size < 1e11 && size >= 1e10 ? 11 : 10, size);
  }
  const auto slash = std::ranges::find(tokens, '/', &Token::kind);
  const bool is_fraction =
      slash != tokens.end() && slash != tokens.begin() && (slash - 1)->is_digit();
  const bool shows = CountDigits(tokens) == 0 ? !tokens.empty()
                     : is_fraction            ? FillFraction(tokens, slash, size)
                                              : FillDecimal(tokens, size);
  return absl::StrCat(shows_sign && shows ? "-" : "", Joined(tokens));
}

std::optional<std::string> ShowText(std::string_view text, std::string_view code) {
  std::optional<std::vector<Section>> sections = ReadCode(code);
  if (!sections) return std::nullopt;
  if (sections->size() < 4 && !sections->back().Has("@")) return std::string(text);
  for (Token& token : sections->back().tokens) {
    if (token.kind == '@') token.text = text;
  }
  return Joined(sections->back().tokens);
}

}  // namespace quern::formula
