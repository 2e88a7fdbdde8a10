#include "kernels/formula/cells/value.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/text.h"

namespace quern::formula {
namespace {

constexpr std::array<std::string_view, 7> kErrorNames = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!",
                                                         "#NAME?", "#NUM!",   "#N/A"};

std::string NumberToText(double cell) {
  if (std::abs(cell) < 1e15 && cell == std::floor(cell)) {
    return std::to_string(static_cast<int64_t>(cell));
  }
  std::string shown = absl::StrFormat("%.15G", stored(cell));
  if (std::abs(cell) < 1e-9 || std::abs(cell) >= 1e20) return shown;
  std::array<char, 40> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(),
                                       ParseNumber(shown).value_or(cell), std::chars_format::fixed)
                             .ptr};
}

}  // namespace

std::string ToText(const TextPool& texts, double cell) {
  if (is_text(cell)) return std::string(texts.text(payload_of(cell)));
  if (is_blank(cell)) return "";
  if (is_logical(cell)) return payload_of(cell) != 0 ? "TRUE" : "FALSE";
  std::string text = NumberToText(cell);
  if (texts.locale().decimal_mark == DecimalMark::kComma) std::ranges::replace(text, '.', ',');
  return text;
}

std::string_view ErrorName(double cell) { return kErrorNames[payload_of(cell)]; }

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

std::optional<double> ConstantNamed(std::string_view text) {
  if (absl::EqualsIgnoreCase(text, "TRUE")) return logical(true);
  if (absl::EqualsIgnoreCase(text, "FALSE")) return logical(false);
  return text.starts_with('#') ? ErrorNamed(text) : std::nullopt;
}

}  // namespace quern::formula
