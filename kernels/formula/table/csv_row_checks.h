#pragma once

// Finds the rows of a CSV file that are probably not data, such as units and totals, and the empty
// lines that are skipped. A spreadsheet would count such rows as data too, so they only get
// warnings.

#include <optional>
#include <span>
#include <vector>

#include "kernels/formula/table/csv.h"
#include "kernels/formula/table/csv_dialect.h"

namespace quern::formula {

class CsvRowChecks {
 public:
  // These three take the file's records in order.
  void AddHeader(std::span<const Field> fields);
  void AddRow(std::span<const Field> fields);
  void AddEmptyLine(size_t offset);

  // `columns` holds the cells of the rows that were added.
  std::vector<CsvDiagnostic> Warnings(std::span<const std::span<const double>> columns) const;

 private:
  // Records of one kind.
  struct Occurrences {
    void Add(size_t offset, size_t more = 1) {
      if (count == 0) first_offset = offset;
      count += more;
    }

    size_t count = 0;
    size_t first_offset = 0;
  };

  bool FirstRowHoldsUnits(std::span<const std::span<const double>> columns) const;

  std::vector<Field> header_;
  std::vector<Field> first_row_;
  size_t last_row_offset_ = 0;
  Occurrences totals_;
  Occurrences long_rows_;
  Occurrences empty_lines_;
  // Those since the latest row. At the end of the file they need no warning.
  Occurrences trailing_empty_lines_;
};

}  // namespace quern::formula
