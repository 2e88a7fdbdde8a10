#pragma once

// Writes a new value into the XML of a cell of an .ods file. It serves as RawWorkbook::write_cell.

#include <string>
#include <string_view>

#include "kernels/formula/workbook/raw_sheet.h"

namespace quern::formula {

struct OdsCellWriter {
  void operator()(std::string_view part, const StoredResult& cell, double value,
                  const TextPool& texts, std::string& out) const;

  bool knows_errors;  // Whether the file declares Calc's extension for marking errors.
};

}  // namespace quern::formula
