#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/formula/workbook/sheet_draft.h"

// The parts of an .xlsx file that hold cells.
namespace quern::formula {

absl::Status ReadXlsxSheet(std::string_view xml, SheetDraft& sheet);
absl::StatusOr<std::vector<std::string>> ReadSharedStrings(std::string_view part,
                                                           std::string_view xml);

// As WorkbookDraft::write_cell.
void WriteXlsxCell(std::string_view part, const StoredResult& cell, double value,
                   const TextPool& texts, std::string& out);

// Such as "A1" or "A1:C9".
std::optional<Rect> ReadRect(std::string_view text);

// Undoes escapes such as _x000D_.
std::string Unescaped(std::string_view text);

}  // namespace quern::formula
