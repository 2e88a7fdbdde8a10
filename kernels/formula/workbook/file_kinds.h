#pragma once

// Tells what kind of file was given as a workbook, so that a refusal can name the cause.

#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/formula/workbook/package.h"

namespace quern::formula {

// `kind` is such as "a PDF document".
absl::Status NotAWorkbook(std::string_view kind);

// The error for a file that is not a zip archive.
absl::Status RefuseOtherFile(std::string_view bytes);

// The extension that belongs to a workbook, such as "xlsx", "xlsm" or "ods". Refuses a package
// that declares itself as encrypted or as something else.
absl::StatusOr<std::string_view> ExtensionOf(const Package& package);

bool IsOpenDocument(const Package& package);

}  // namespace quern::formula
