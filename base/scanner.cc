#include "base/scanner.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"

namespace quern {

bool Scanner::ConsumeIgnoringCase(std::string_view expected) {
  if (!absl::StartsWithIgnoreCase(rest(), expected)) return false;
  offset_ += expected.size();
  return true;
}

// Parsers call one of these three for every token or line, so they need not yield themselves.
void Scanner::SkipWhitespace() { YieldAfter(1 + std::ssize(TakeWhile(absl::ascii_isspace)) / 64); }

std::string_view Scanner::TakeLine() {
  const std::string_view line = rest().substr(0, rest().find('\n'));
  offset_ += line.size();
  Consume('\n');
  YieldAfter(1 + std::ssize(line) / 64);
  return line;
}

std::optional<double> Scanner::TakeNumber() {
  YieldAfter();
  const size_t sign = Peek() == '+' && !rest().starts_with("+-") ? 1 : 0;
  double value = 0;
  const auto [end, error] = std::from_chars(rest().begin() + sign, text_.end(), value);
  if (error != std::errc() || !std::isfinite(value)) return std::nullopt;
  offset_ = end - text_.begin();
  return value;
}

absl::StatusOr<std::string> Scanner::TakeQuoted(char quote) {
  const size_t start = offset_++;
  std::string content;
  while (true) {
    content += TakeWhile([&](char c) { return c != quote; });
    if (!Consume(quote)) return ErrorAt(start, "this quotation mark is never closed");
    if (!Consume(quote)) return content;
    content += quote;
    YieldAfter();
  }
}

absl::Status Scanner::ErrorAt(size_t offset, std::string_view problem) const {
  const std::string_view before = text_.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  TextPosition position;
  position.line += std::ranges::count(before, '\n');
  position.column += std::ranges::count_if(line, [](char c) { return !U8_IS_TRAIL(c); });
  return InvalidInput(subject_, position, problem);
}

absl::Status Scanner::Expected(std::string_view what) const {
  if (AtEnd()) return Error(absl::StrCat("expected ", what, ", found the end"));
  const size_t length = 1 + U8_COUNT_TRAIL_BYTES(Peek());
  return Error(absl::StrCat("expected ", what, ", found ", Quote(rest().substr(0, length))));
}

}  // namespace quern
