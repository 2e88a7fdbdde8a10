#include "service/jobs/database.h"

#include <sqlite3.h>

#include <cerrno>
#include <system_error>

#include "absl/crc/crc32c.h"
#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"

namespace quern::service {
namespace {

constexpr int kPatienceMilliseconds = 5000;  // With an operator's own sqlite3.

// Of each value's type, size and bytes. This is part of the stored format.
void ChecksumFunction(sqlite3_context* context, int count, sqlite3_value** values) {
  absl::crc32c_t checksum{0};
  const auto add = [&](const void* bytes, size_t size) {
    checksum = absl::ExtendCrc32c(checksum, {static_cast<const char*>(bytes), size});
  };
  for (sqlite3_value* value : absl::MakeSpan(values, count)) {
    const int64_t type = sqlite3_value_type(value);
    const void* bytes = type == SQLITE_INTEGER ? nullptr : sqlite3_value_blob(value);
    const int64_t number =
        type == SQLITE_INTEGER ? sqlite3_value_int64(value) : sqlite3_value_bytes(value);
    add(&type, sizeof type);
    add(&number, sizeof number);
    if (bytes != nullptr) add(bytes, number);
  }
  sqlite3_result_int64(context, static_cast<uint32_t>(checksum));
}

absl::Status DiskFailure(std::string_view cause) {
  return WithReason(
      absl::UnavailableError(absl::StrCat("the job store's disk has failed: ", cause)),
      Reason::kDiskFailure);
}

}  // namespace

absl::Status StoreFull(std::string_view problem) {
  return Overloaded("JOB_STORE_FULL", problem, absl::Seconds(5));
}

absl::Status DiskError(int error) {
  switch (error) {
    case ENOSPC:
      return StoreFull("the job store's disk is full");
    case EDQUOT:
      return StoreFull("the job store's disk is full, as far as its quota goes");
    case EFBIG:
      return StoreFull("the job store is at the daemon's file-size limit");
    default:
      return DiskFailure(std::generic_category().message(error));
  }
}

uint32_t Crc32c(std::string_view bytes) {
  return static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
}

int Database::Row::size() const { return sqlite3_column_count(statement_); }

int64_t Database::Row::Integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string_view Database::Row::Bytes(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(sqlite3* connection) : connection_(connection, sqlite3_close) {}

absl::StatusOr<Database> Database::Open(const std::filesystem::path& path) {
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &connection, SQLITE_OPEN_READWRITE, nullptr);
  Database database(connection);
  if (result != SQLITE_OK) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot open the job store: ",
                     std::generic_category().message(sqlite3_system_errno(connection))));
  }
  sqlite3_busy_timeout(connection, kPatienceMilliseconds);
  RETURN_IF_ERROR(database.Check([&] {
    return sqlite3_create_function(connection, "checksum", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                   nullptr, ChecksumFunction, nullptr, nullptr);
  }));
  return database;
}

absl::Status Database::Check(absl::FunctionRef<int()> call) const {
  // sqlite3_system_errno misses the failure of a commit.
  errno = 0;
  const int result = call();
  const int error = errno;
  if (result == SQLITE_OK || result == SQLITE_DONE) return absl::OkStatus();
  const std::string_view message = sqlite3_errmsg(connection_.get());
  switch (result) {
    // Also for a database at its max_page_count, where nothing has failed.
    case SQLITE_FULL:
      return error == ENOSPC
                 ? DiskError(error)
                 : StoreFull(
                       "the job store's disk is full, or it is at the daemon's file-size limit");
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      return error != 0 ? DiskError(error) : DiskFailure(message);
    case SQLITE_BUSY:
      return WithRetryDelay(absl::UnavailableError("another program has locked the job store"),
                            absl::Seconds(5));
    // SQLite takes a read that fails for damage.
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      if (error == EIO) return DiskError(error);
      return absl::DataLossError(absl::StrCat("the job store is damaged: ", message));
    default:
      return absl::InternalError(absl::StrCat("the job store: ", message));
  }
}

absl::Status Database::RunScript(const char* sql) {
  return Check([&] { return sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr); });
}

absl::Status Database::Run(std::string_view sql, absl::Span<const Value> values,
                           absl::FunctionRef<void(const Row&)> visit) {
  sqlite3_stmt* statement = nullptr;
  RETURN_IF_ERROR(Check([&] {
    return sqlite3_prepare_v2(connection_.get(), sql.data(), sql.size(), &statement, nullptr);
  }));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);

  int index = 0;
  // A null pointer would bind NULL.
  const auto data = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  const auto bind = absl::Overload{
      [&](int64_t number) { return sqlite3_bind_int64(statement, ++index, number); },
      [&](std::string_view text) {
        return sqlite3_bind_text(statement, ++index, data(text), text.size(), SQLITE_STATIC);
      },
      [&](Null) { return sqlite3_bind_null(statement, ++index); },
      [&](Blob blob) {
        return sqlite3_bind_blob(statement, ++index, data(blob.bytes), blob.bytes.size(),
                                 SQLITE_STATIC);
      }};
  for (const Value& value : values) {
    RETURN_IF_ERROR(Check([&] { return std::visit(bind, value); }));
  }

  return Check([&] {
    int result = sqlite3_step(statement);
    for (; result == SQLITE_ROW; result = sqlite3_step(statement)) visit(Row(statement));
    return result;
  });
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

bool Database::EmptyLog() {
  sqlite3_busy_timeout(connection_.get(), 0);
  const int result = sqlite3_wal_checkpoint_v2(connection_.get(), nullptr,
                                               SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(connection_.get(), kPatienceMilliseconds);
  return result == SQLITE_OK;
}

void Database::SetCheckpointsOnClose(bool checkpoints) {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, checkpoints ? 0 : 1,
                    nullptr);
}

}  // namespace quern::service
