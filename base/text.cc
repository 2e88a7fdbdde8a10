#include "base/text.h"

#include <unicode/utf8.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/scanner.h"

namespace quern {

absl::StatusOr<std::string> DecodeText(std::string_view subject, std::string_view bytes) {
  absl::ConsumePrefix(&bytes, "\xEF\xBB\xBF");
  std::string text = bytes.find('\r') == std::string_view::npos
                         ? std::string(bytes)
                         : absl::StrReplaceAll(bytes, {{"\r\n", "\n"}, {"\r", "\n"}});
  for (size_t next = 0; next < text.size();) {
    const size_t start = next;
    UChar32 character = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
    U8_NEXT(text.data(), next, text.size(), character);
    if (character <= 0) {
      return Scanner(subject, text)
          .ErrorAt(start, "this is not UTF-8 text; save the file as UTF-8");
    }
  }
  return text;
}

std::optional<double> ParseNumber(std::string_view text) {
  Scanner in("number", text);
  const std::optional<double> value = in.TakeNumber();
  return in.AtEnd() ? value : std::nullopt;
}

std::string FormatNumber(double value) {
  // Left to itself, to_chars writes 100000 as 1e+05.
  const bool is_plain = std::abs(value) >= 1e-5 && std::abs(value) < 1e15;
  std::array<char, 32> digits{};
  const auto result =
      is_plain ? std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed)
               : std::to_chars(digits.begin(), digits.end(), value);
  return {digits.data(), result.ptr};
}

}  // namespace quern
