#include "base/text.h"

#include <unicode/utf8.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/scanner.h"
#include "base/status_macros.h"
#include "base/work_context.h"

namespace quern {
namespace {

using std::string_view_literals::operator""sv;

constexpr size_t kBlockBytes = size_t{256} << 10;  // Between yields.

constexpr std::string_view kNotUtf8 = "this is not UTF-8 text; save the file as UTF-8";

// Files that people pass by mistake, by their first bytes.
constexpr std::pair<std::string_view, std::string_view> kBinaryFormats[] = {
    {"PK\x03\x04", "a zip archive (as .xlsx and .ods workbooks are)"},
    {"\xD0\xCF\x11\xE0", "an old or encrypted Office file, such as .xls"},
    {"\x93NUMPY", "a NumPy array"},
    {"\x89PNG", "a PNG picture"},
    {"%PDF-", "a PDF document"},
    {"PAR1\x15", "a Parquet file"},
    {"ARROW1\0"sv, "an Arrow file"},
    {"\xFD\x37zXZ", "an xz archive"},
    {"BZh91AY", "a bzip2 archive"},
    {"\x28\xB5\x2F\xFD", "a Zstandard archive"},
};

// The offset of the first byte that is not part of a UTF-8 character, or npos.
size_t FindInvalidUtf8(std::string_view text) {
  for (size_t next = 0; next < text.size();) {
    if (next > 0) Yield();
    for (const size_t end = std::min(text.size(), next + kBlockBytes); next < end;) {
      const size_t start = next;
      UChar32 character = 0;
      // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
      U8_NEXT(text.data(), next, text.size(), character);
      if (character < 0) return start;
    }
  }
  return std::string_view::npos;
}

}  // namespace

absl::StatusOr<std::string> DecodeLines(std::string_view subject, std::string_view bytes) {
  for (const auto& [signature, format] : kBinaryFormats) {
    if (bytes.starts_with(signature)) {
      return InvalidInput(subject, absl::StrCat("this is ", format, ", not a text file"));
    }
  }
  absl::ConsumePrefix(&bytes, "\xEF\xBB\xBF");
  std::string text;
  text.reserve(bytes.size());
  size_t null = std::string::npos;
  bool follows_return = false;
  for (size_t offset = 0; offset < bytes.size(); offset += kBlockBytes) {
    Yield();
    std::string_view block = bytes.substr(offset, kBlockBytes);
    const size_t start = text.size();
    if (std::exchange(follows_return, block.back() == '\r')) absl::ConsumePrefix(&block, "\n");
    if (block.find('\r') == std::string_view::npos) {
      text += block;
    } else {
      text += absl::StrReplaceAll(block, {{"\r\n", "\n"}, {"\r", "\n"}});
    }
    null = std::min(null, text.find('\0', start));
  }
  if (null != std::string::npos) return Scanner(subject, text).ErrorAt(null, kNotUtf8);
  return text;
}

absl::StatusOr<std::string> DecodeText(std::string_view subject, std::string_view bytes) {
  ASSIGN_OR_RETURN(std::string text, DecodeLines(subject, bytes));
  const size_t invalid = FindInvalidUtf8(text);
  if (invalid != std::string::npos) return Scanner(subject, text).ErrorAt(invalid, kNotUtf8);
  return text;
}

bool IsUtf8(std::string_view text) { return FindInvalidUtf8(text) == std::string_view::npos; }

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
