#include "clients/cli/file_formats.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/errors.h"

namespace quern::cli {
namespace {

constexpr std::string_view kOtherDataExtensions[] = {
    "arrow",       "bz2", "csv", "feather", "fits",    "gz",     "h5",  "hdf5", "json",
    "mat",         "nc",  "npz", "ods",     "parquet", "pickle", "pkl", "pt",   "rds",
    "safetensors", "tsv", "txt", "xls",     "xlsx",    "xz",     "zip", "zst"};

// Long enough that no array begins so by chance.
constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
    {"PK\x03\x04", "a zip archive, as .npz files are"},
    {"\x89HDF\r\n", "an HDF5 file"},
    {"PAR1\x15", "a Parquet file"},
    {"ARROW1", "an Arrow file"},
    {"MATLAB", "a MATLAB file"}};

bool IsLinesOfNumbers(std::string_view bytes) {
  bytes = absl::StripPrefix(bytes, "\xEF\xBB\xBF");
  const auto is_text = [](char c) { return absl::ascii_isprint(c) || absl::ascii_isspace(c); };
  return std::ranges::all_of(bytes, is_text) && std::ranges::any_of(bytes, absl::ascii_isdigit) &&
         (bytes.ends_with('\n') || bytes.size() >= 16);
}

}  // namespace

std::string LowerCaseExtension(const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension().string();
  return absl::AsciiStrToLower(absl::StripPrefix(extension, "."));
}

absl::Status CheckExtension(const std::string& path, std::string_view contents,
                            std::span<const std::string_view> extensions) {
  const std::string extension = LowerCaseExtension(path);
  if (extension.empty() || std::ranges::count(extensions, extension) > 0) return absl::OkStatus();
  return InvalidInput("output",
                      absl::StrCat(contents, " cannot be written as .", extension, "; name a .",
                                   absl::StrJoin(extensions, " or ."), " file"));
}

std::vector<std::string_view> ExtensionsOfPattern(std::string_view file) {
  if (file.starts_with("\x89PNG")) return {"png"};
  if (file.starts_with("GIF8")) return {"gif"};
  if (file.starts_with("[M2]")) return {"mc"};
  if (file.starts_with('!')) return {"cells", "txt"};
  return {"rle"};
}

// A zip archive holds the names of its parts as they are.
std::vector<std::string_view> ExtensionsOfWorkbook(std::string_view file) {
  if (!absl::StrContains(file, "_rels/")) return {"ods", "ots"};
  if (absl::StrContains(file, "vbaProject.bin")) return {"xlsm", "xltm", "xlam"};
  return {"xlsx", "xlsm", "xltx", "xltm", "xlam"};
}

std::string CsvToTsv(std::string_view csv) {
  std::string tsv(csv);
  bool is_quoted = false;
  for (char& c : tsv) {
    is_quoted ^= c == '"';
    if (c == ',' && !is_quoted) c = '\t';
  }
  return tsv;
}

absl::Status CheckPackedInput(const std::string& path, std::string_view bytes) {
  const auto refuse = [&](std::string_view format) {
    return InvalidInput("array", absl::StrCat(path, " is ", format,
                                              ", not packed elements; save it as .npy, or if it "
                                              "does hold packed elements, name it .bin"));
  };
  const std::string extension = LowerCaseExtension(path);
  if (extension == "bin") return absl::OkStatus();
  for (const auto& [signature, format] : kSignatures) {
    if (bytes.starts_with(signature)) return refuse(format);
  }
  if (std::ranges::count(kOtherDataExtensions, extension) > 0) {
    return refuse(absl::StrCat("a .", extension, " file"));
  }
  return IsLinesOfNumbers(bytes) ? refuse("text") : absl::OkStatus();
}

}  // namespace quern::cli
