// Decodes text files, and converts between numbers and text.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace quern {

// The text of a UTF-8 file, without a byte-order mark and with every line ending as "\n".
// `subject` names the file in errors.
absl::StatusOr<std::string> DecodeText(std::string_view subject, std::string_view bytes);

// The same for formats whose comments are bytes in any encoding. The parser checks with IsUtf8
// whatever it keeps, such as names.
absl::StatusOr<std::string> DecodeLines(std::string_view subject, std::string_view bytes);

bool IsUtf8(std::string_view text);

// A finite decimal number that takes up all of `text`.
std::optional<double> ParseNumber(std::string_view text);

// The shortest decimal that reads back as `value`.
std::string FormatNumber(double value);

}  // namespace quern
