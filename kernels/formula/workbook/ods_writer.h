#pragma once

#include <string>
#include <string_view>

#include "kernels/formula/workbook/sheet_draft.h"

namespace quern::formula {

// Stores a fresh value in a cell of an .ods file, as WorkbookDraft::write_cell.
struct OdsCellWriter {
  void operator()(std::string_view part, const StoredResult& cell, double value,
                  const TextPool& texts, std::string& out) const;

  bool knows_errors;  // Whether the file declares Calc's extension that marks them.
};

}  // namespace quern::formula
