#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "backends/cpu/thread_pool.h"
#include "kernels/formula/language/names.h"
#include "kernels/formula/workbook/package.h"
#include "kernels/formula/workbook/sheet_draft.h"

// What a file format provides.
namespace quern::formula {

struct WorkbookDraft {
  std::vector<SheetDraft> sheets;
  Names names;
  std::vector<std::string> shared_texts;
  std::map<std::string, HostBuffer> parts;  // Those of the sheets.

  // Appends a cell's XML, from its start to the end of its value, with another value.
  std::function<void(std::string_view part, const StoredResult& cell, double value,
                     const TextPool& texts, std::string& out)>
      write_cell;
};

inline constexpr std::string_view kSpreadsOverCells =
    "it is part of an array formula or a data table with several cells";

absl::StatusOr<WorkbookDraft> ReadXlsx(const Package& package, ThreadPool& threads);
absl::StatusOr<WorkbookDraft> ReadOds(const Package& package);

// Returns the failure with the lowest index.
absl::Status TryInParallel(ThreadPool& threads, size_t count,
                           absl::FunctionRef<absl::Status(size_t index)> work);

}  // namespace quern::formula
