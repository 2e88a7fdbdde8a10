// A cursor over UTF-8 text, for parsers whose errors name a line and a column.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace quern {

class Scanner {
 public:
  // `subject` names the input in errors. Both views must outlive the scanner.
  Scanner(std::string_view subject, std::string_view text) : subject_(subject), text_(text) {}

  bool AtEnd() const { return offset_ == text_.size(); }
  // '\0' at the end.
  char Peek() const { return AtEnd() ? '\0' : text_[offset_]; }
  std::string_view rest() const { return text_.substr(offset_); }
  size_t offset() const { return offset_; }
  // Where `piece`, a view into the text, begins.
  size_t OffsetOf(std::string_view piece) const { return piece.data() - text_.data(); }
  void Seek(size_t offset) { offset_ = offset; }

  char Take() { return AtEnd() ? '\0' : text_[offset_++]; }
  bool Consume(char expected) {
    if (AtEnd() || text_[offset_] != expected) return false;
    ++offset_;
    return true;
  }
  bool ConsumeIgnoringCase(std::string_view expected);
  void SkipWhitespace();
  // Returns the rest of the line and moves past its end.
  std::string_view TakeLine();
  // Does not move unless a finite decimal number comes next.
  std::optional<double> TakeNumber();
  // Reads from an opening `quote` to its partner; a doubled quote stands for one.
  absl::StatusOr<std::string> TakeQuoted(char quote);

  template <typename Predicate>
  std::string_view TakeWhile(Predicate belongs) {
    const size_t start = offset_;
    while (!AtEnd() && belongs(text_[offset_])) ++offset_;
    return text_.substr(start, offset_ - start);
  }

  absl::Status Error(std::string_view problem) const { return ErrorAt(offset_, problem); }
  absl::Status ErrorAt(size_t offset, std::string_view problem) const;
  // "expected <what>, found <the next character>".
  absl::Status Expected(std::string_view what) const;

 private:
  std::string_view subject_;
  std::string_view text_;
  size_t offset_ = 0;
};

}  // namespace quern
