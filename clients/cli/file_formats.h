// Matches file extensions with formats, so that no file holds another format than its name claims.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace quern::cli {

inline constexpr std::string_view kTableExtensions[] = {"csv", "tsv"};
// All but the first hold packed elements.
inline constexpr std::string_view kArrayExtensions[] = {"npy", "bin", "raw", "dat"};

// The extension without its dot, or an empty string if there is none.
std::string LowerCaseExtension(const std::string& path);

// Refuses to write `contents`, such as "a table", under any other extension. A name with none, such
// as - or /dev/stdout, claims no format.
absl::Status CheckExtension(const std::string& path, std::string_view contents,
                            std::span<const std::string_view> extensions);

// The extensions that suit the contents of a file that the daemon wrote.
std::vector<std::string_view> ExtensionsOfPattern(std::string_view file);
std::vector<std::string_view> ExtensionsOfWorkbook(std::string_view file);
std::string CsvToTsv(std::string_view csv);

// Any bytes can be read as packed elements, so this refuses a file that is plainly something else.
absl::Status CheckPackedInput(const std::string& path, std::string_view bytes);

}  // namespace quern::cli
