#include "service/jobs/schema.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace quern::service {
namespace {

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
)sql",
                                    R"sql(
  ALTER TABLE jobs ADD COLUMN work_digest BLOB NOT NULL DEFAULT x'';
  ALTER TABLE jobs ADD COLUMN crc32c INTEGER NOT NULL DEFAULT 0;
  UPDATE jobs SET crc32c =
    checksum(id, name, owner, request_id, state, end_time, metadata, error, work_digest);

  ALTER TABLE items ADD COLUMN size INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE items ADD COLUMN crc32c INTEGER NOT NULL DEFAULT 0;
  UPDATE items SET size = (SELECT ifnull(sum(length(bytes)), 0) FROM chunks WHERE item = items.id);
  UPDATE items SET crc32c = checksum(id, job, key, size);
)sql"};
static_assert(kMigrations.size() == kSchemaVersion);

}  // namespace

absl::Status CheckSchemaVersion(int64_t version) {
  if (version <= kSchemaVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("the job store has schema version ", version,
                                                    ", from a newer release; this one reads up to ",
                                                    kSchemaVersion));
}

absl::Status Migrate(Database& database) {
  ASSIGN_OR_RETURN(int64_t version, database.Integer("PRAGMA user_version"));
  if (version == 0) {
    RETURN_IF_ERROR(database.Run(absl::StrCat("PRAGMA page_size = ", kPageBytes)));
    RETURN_IF_ERROR(database.Run("PRAGMA auto_vacuum = INCREMENTAL"));
  }
  // A short log bounds the free space that the store needs in order to work.
  RETURN_IF_ERROR(database.RunScript(R"sql(
      PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 256;
      PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cell_size_check = ON;)sql"));
  for (; version < kSchemaVersion; ++version) {
    const std::string script =
        absl::StrCat(kMigrations[version], "PRAGMA application_id = ", kApplicationId,
                     "; PRAGMA user_version = ", version + 1);
    RETURN_IF_ERROR(
        database.Transact(/*is_durable=*/true, [&] { return database.RunScript(script.c_str()); }));
  }
  return absl::OkStatus();
}

}  // namespace quern::service
