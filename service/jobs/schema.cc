#include "service/jobs/schema.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace quern::service {
namespace {

constexpr int64_t kApplicationId = 0x5155524E;  // "QURN"

// Entry i takes a store from version i to i + 1. A released one never changes; add another.
constexpr std::array kMigrations = {R"sql(
  CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    owner TEXT NOT NULL,
    request_id TEXT,
    state INTEGER NOT NULL,     -- quern.v1.JobState
    end_time INTEGER NOT NULL,  -- Unix seconds; 0 until it is done
    metadata BLOB NOT NULL,     -- quern.v1.JobMetadata
    error BLOB NOT NULL,        -- google.rpc.Status
    UNIQUE (owner, request_id)
  );
  CREATE INDEX jobs_by_owner ON jobs (owner, id);
  CREATE INDEX jobs_by_end_time ON jobs (end_time);

  -- A request, input, checkpoint or result. One without a job is being written, or is garbage.
  CREATE TABLE items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job INTEGER REFERENCES jobs ON DELETE SET NULL,
    key TEXT NOT NULL
  );
  CREATE INDEX items_by_job ON items (job, key);
  CREATE INDEX items_by_key ON items (key);

  CREATE TABLE chunks (
    item INTEGER NOT NULL REFERENCES items,
    position INTEGER NOT NULL,
    crc32c INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (item, position)
  );
)sql"};

}  // namespace

absl::Status PrepareSchema(Database& database) {
  constexpr int64_t kNewest = kMigrations.size();
  ASSIGN_OR_RETURN(const int64_t application, database.Integer("PRAGMA application_id"));
  ASSIGN_OR_RETURN(const int64_t tables, database.Integer("SELECT count(*) FROM sqlite_schema"));
  ASSIGN_OR_RETURN(int64_t version, database.Integer("PRAGMA user_version"));
  if (application != kApplicationId && tables > 0) {
    return absl::FailedPreconditionError("this database is not a job store of Quern's");
  }
  if (version > kNewest) {
    return absl::FailedPreconditionError(
        absl::StrCat("the job store has schema version ", version,
                     ", from a newer release; this one reads up to ", kNewest));
  }

  if (version == 0) RETURN_IF_ERROR(database.Run("PRAGMA auto_vacuum = INCREMENTAL"));
  // A short log bounds the free space that the store needs in order to work.
  RETURN_IF_ERROR(database.RunScript(
      "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 256; PRAGMA foreign_keys = ON;"));
  for (; version < kNewest; ++version) {
    const std::string script =
        absl::StrCat(kMigrations[version], "PRAGMA application_id = ", kApplicationId,
                     "; PRAGMA user_version = ", version + 1);
    RETURN_IF_ERROR(
        database.Transact(/*is_durable=*/true, [&] { return database.RunScript(script.c_str()); }));
  }
  return absl::OkStatus();
}

}  // namespace quern::service
