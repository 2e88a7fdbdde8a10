#include "service/jobs/database.h"

#include <sqlite3.h>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"

namespace quern::service {

int64_t Database::Row::Integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string_view Database::Row::Bytes(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(sqlite3* connection) : connection_(connection, sqlite3_close) {}

absl::StatusOr<Database> Database::Open(const std::filesystem::path& path) {
  constexpr int kPatienceMilliseconds = 5000;  // With an operator's own sqlite3.
  sqlite3* connection = nullptr;
  const int result = sqlite3_open(path.c_str(), &connection);
  Database database(connection);
  RETURN_IF_ERROR(database.Check(result));
  sqlite3_busy_timeout(connection, kPatienceMilliseconds);
  return database;
}

absl::Status Database::Check(int result) const {
  const std::string_view prefix = "the job store: ";
  switch (result) {
    case SQLITE_OK:
    case SQLITE_DONE:
      return absl::OkStatus();
    // A quota or a file size limit shows as an I/O error.
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_BUSY:
      return Overloaded("JOB_STORE_FULL", absl::StrCat(prefix, sqlite3_errmsg(connection_.get())),
                        absl::Seconds(5));
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return absl::DataLossError(absl::StrCat(prefix, sqlite3_errmsg(connection_.get())));
    default:
      return absl::InternalError(absl::StrCat(prefix, sqlite3_errmsg(connection_.get())));
  }
}

absl::Status Database::RunScript(const char* sql) {
  return Check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

absl::Status Database::Run(std::string_view sql, absl::Span<const Value> values,
                           absl::FunctionRef<void(const Row&)> visit) {
  sqlite3_stmt* statement = nullptr;
  RETURN_IF_ERROR(
      Check(sqlite3_prepare_v2(connection_.get(), sql.data(), sql.size(), &statement, nullptr)));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);

  int index = 0;
  // A null pointer would bind NULL.
  const auto data = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  const auto bind = absl::Overload{
      [&](int64_t number) { return sqlite3_bind_int64(statement, ++index, number); },
      [&](std::string_view text) {
        return sqlite3_bind_text(statement, ++index, data(text), text.size(), SQLITE_STATIC);
      },
      [&](Blob blob) {
        return sqlite3_bind_blob(statement, ++index, data(blob.bytes), blob.bytes.size(),
                                 SQLITE_STATIC);
      }};
  for (const Value& value : values) RETURN_IF_ERROR(Check(std::visit(bind, value)));

  int result = sqlite3_step(statement);
  for (; result == SQLITE_ROW; result = sqlite3_step(statement)) visit(Row(statement));
  return Check(result);
}

absl::StatusOr<int64_t> Database::Integer(std::string_view sql, absl::Span<const Value> values) {
  int64_t integer = 0;
  RETURN_IF_ERROR(Run(sql, values, [&](const Row& row) { integer = row.Integer(0); }));
  return integer;
}

absl::Status Database::Transact(bool is_durable, absl::FunctionRef<absl::Status()> changes) {
  RETURN_IF_ERROR(Run(is_durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"));
  RETURN_IF_ERROR(Run("BEGIN IMMEDIATE"));
  absl::Status status = CatchExceptions(changes);
  if (status.ok()) status = Run("COMMIT");
  // Some failures have rolled back already.
  if (!status.ok()) Run("ROLLBACK").IgnoreError();
  return status;
}

}  // namespace quern::service
