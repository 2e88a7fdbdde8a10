#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/cpu/try_in_parallel.h"
#include "kernels/formula/language/names.h"
#include "kernels/formula/workbook/package.h"
#include "kernels/formula/workbook/sheet_draft.h"

// What a file format provides.
namespace quern::formula {

// Other text for some bytes of a part.
struct Splice {
  std::string part;
  size_t start = 0, end = 0;
  std::string text;
};

struct WorkbookDraft {
  // The one copy of an equal precision, or null if it rounds nothing.
  const Precision* Keep(Precision precision) {
    return precision.rounds() ? &*precisions.insert(std::move(precision)).first : nullptr;
  }

  std::vector<SheetDraft> sheets;
  Names names;
  std::vector<std::string> shared_texts;
  std::map<std::string, HostBuffer> parts;  // Those of the sheets.
  std::set<Precision> precisions;
  std::vector<std::string> warnings;
  // Has a spreadsheet recalculate the file as it opens, if the format has a way to ask for that.
  std::optional<Splice> recalculation_mark;

  // Appends a cell's XML, from its start to the end of its value, with another value.
  std::function<void(std::string_view part, const StoredResult& cell, double value,
                     const TextPool& texts, std::string& out)>
      write_cell;
};

inline constexpr std::string_view kSpreadsOverCells =
    "it is part of an array formula or a data table with several cells";

absl::StatusOr<WorkbookDraft> ReadXlsx(const Package& package, ThreadPool& threads);
absl::StatusOr<WorkbookDraft> ReadOds(const Package& package);

}  // namespace quern::formula
