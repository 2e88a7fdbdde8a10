#pragma once

// A workbook as the .xlsx and .ods readers deliver it, before its formulas are parsed.

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/cpu/try_in_parallel.h"
#include "kernels/formula/language/names.h"
#include "kernels/formula/workbook/package.h"
#include "kernels/formula/workbook/raw_sheet.h"

namespace quern::formula {

// Replaces the bytes in [start, end) of a part.
struct TextEdit {
  std::string part;
  size_t start = 0, end = 0;
  std::string text;
};

struct RawWorkbook {
  // Interns a precision, so that equal ones have one address. Returns null if it rounds nothing.
  const Precision* Keep(Precision precision) {
    return precision.rounds() ? &*precisions.insert(std::move(precision)).first : nullptr;
  }

  std::vector<RawSheet> sheets;
  Names names;
  std::vector<std::string> shared_texts;
  std::map<std::string, HostBuffer> parts;  // The XML of the sheets, by the name of the part.
  std::set<Precision> precisions;
  std::vector<std::string> warnings;
  // The edit that makes a spreadsheet recalculate the file on opening, if the format has one.
  std::optional<TextEdit> recalculation_mark;

  // Appends a cell's XML, from its start to the end of its value, with another value.
  std::function<void(std::string_view part, const StoredResult& cell, double value,
                     const TextPool& texts, std::string& out)>
      write_cell;
};

inline constexpr std::string_view kMultiCellArray =
    "it is part of an array formula or a data table with several cells";

absl::StatusOr<RawWorkbook> ReadXlsx(const Package& package, ThreadPool& threads);
absl::StatusOr<RawWorkbook> ReadOds(const Package& package);

}  // namespace quern::formula
