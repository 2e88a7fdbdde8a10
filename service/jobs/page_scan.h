// Reads rows straight from the pages of a damaged job store, by SQLite's published file format
// (sqlite.org/fileformat.html). SQLite itself cannot get past a lost header or a lost inner page of
// a table, though the rows are still there, and its recovery extension is not in its library.

#pragma once

#include <cstdint>
#include <istream>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "service/jobs/database.h"

namespace quern::service {

struct ScannedFile {
  // From the header; 0 if that is lost.
  int64_t application_id = 0;
  int64_t schema_version = 0;
  // Pages that should hold rows or point to them and do not, or that are cut off.
  int64_t lost_pages = 0;
};

// A row does not say which table it is from. A value that runs into lost pages is cut short, and
// ends its row. The values last only for the call.
using RowVisitor =
    absl::FunctionRef<absl::Status(int64_t rowid, absl::Span<const Database::Value> columns)>;

// Visits every row that can be read, as of the last whole transaction in the write-ahead log. The
// database has pages of kPageBytes and pointer maps. Fails only if `visit` does.
absl::StatusOr<ScannedFile> ScanRows(std::istream& database, std::istream& log, RowVisitor visit);

}  // namespace quern::service
