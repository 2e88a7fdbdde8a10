#include "kernels/formula/workbook/file_kinds.h"

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"

namespace quern::formula {
namespace {

using Kind = std::pair<std::string_view, std::string_view>;

constexpr Kind kSignatures[] = {
    {"%PDF-", "a PDF document"},
    {"\x1F\x8B", "a gzip archive"},
    {"PAR1", "a Parquet file"},
};

// Keyed by the end of the main part's media type.
constexpr Kind kOfficeExtensions[] = {
    {"spreadsheetml.sheet.main+xml", "xlsx"},
    {"spreadsheetml.template.main+xml", "xltx"},
    {"ms-excel.sheet.macroEnabled.main+xml", "xlsm"},
    {"ms-excel.template.macroEnabled.main+xml", "xltm"},
    {"ms-excel.addin.macroEnabled.main+xml", "xlam"},
};
constexpr Kind kOtherOfficeFiles[] = {
    {"wordprocessingml.document.main+xml", "a Word document"},
    {"presentationml.presentation.main+xml", "a PowerPoint presentation"},
};

absl::Status RefuseEncrypted() {
  return InvalidInput("workbook", "it is encrypted and has a password; save a copy without one");
}

// Whether an old Office compound file has this stream. Its directory holds the names in UTF-16.
bool HasStream(std::string_view bytes, std::string_view name) {
  std::string wide;
  for (const char c : name) wide.append({c, '\0'});
  return absl::StrContains(bytes, wide.append(2, '\0'));
}

// Returns an empty text if there is no such part.
absl::StatusOr<std::string> TextOfPart(const Package& package, std::string_view name) {
  if (!package.Has(name)) return "";
  ASSIGN_OR_RETURN(const HostBuffer part, package.Read(name));
  return std::string(TextOf(part));
}

}  // namespace

absl::Status NotAWorkbook(std::string_view kind) {
  return InvalidInput("workbook", absl::StrCat("it is ", kind, ", not an .xlsx or .ods file"));
}

absl::Status RefuseOtherFile(std::string_view bytes) {
  if (bytes.empty()) return NotAWorkbook("empty");
  if (bytes.starts_with("\xD0\xCF\x11\xE0")) {
    if (HasStream(bytes, "EncryptedPackage")) return RefuseEncrypted();
    const bool is_xls = HasStream(bytes, "Workbook") || HasStream(bytes, "Book");
    return InvalidInput(
        "workbook",
        absl::StrCat(is_xls ? "it is an .xls file, of Excel 2003 or earlier"
                            : "it has a password, or is an old Office file such as .xls",
                     "; save it as a plain .xlsx or .ods file"));
  }
  for (const auto& [signature, kind] : kSignatures) {
    if (bytes.starts_with(signature)) return NotAWorkbook(kind);
  }
  const std::string_view start =
      absl::StripLeadingAsciiWhitespace(absl::StripPrefix(bytes.substr(0, 4096), "\xEF\xBB\xBF"));
  if (start.starts_with('<')) return NotAWorkbook("plain XML or HTML, such as a .fods file");
  if (absl::StrContains(start, '\0') && !start.starts_with("\xFF\xFE"))
    return NotAWorkbook("binary data of another kind");
  return WithContext(NotAWorkbook("text, such as CSV"), "`quern formula` computes over tables");
}

bool IsOpenDocument(const Package& package) {
  return package.Has("mimetype") || (package.Has("content.xml") && !package.Has("_rels/.rels"));
}

absl::StatusOr<std::string_view> ExtensionOf(const Package& package) {
  if (package.is_encrypted()) return RefuseEncrypted();
  if (IsOpenDocument(package)) {
    ASSIGN_OR_RETURN(const std::string manifest, TextOfPart(package, "META-INF/manifest.xml"));
    if (absl::StrContains(manifest, ":encryption-data")) return RefuseEncrypted();
    ASSIGN_OR_RETURN(const std::string type, TextOfPart(package, "mimetype"));
    if (absl::StrContains(type, "spreadsheet-template")) return "ots";
    if (type.empty() || absl::StrContains(type, "spreadsheet")) return "ods";
    return NotAWorkbook(absl::StrCat("a document of the type ", Quote(type)));
  }
  ASSIGN_OR_RETURN(const std::string types, TextOfPart(package, "[Content_Types].xml"));
  for (const auto& [type, extension] : kOfficeExtensions) {
    if (absl::StrContainsIgnoreCase(types, type)) return extension;
  }
  for (const auto& [type, kind] : kOtherOfficeFiles) {
    if (absl::StrContainsIgnoreCase(types, type)) return NotAWorkbook(kind);
  }
  return "xlsx";
}

}  // namespace quern::formula
