#include "service/jobs/salvage.h"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "service/jobs/job_record.h"
#include "service/jobs/page_scan.h"
#include "service/jobs/schema.h"
#include "service/jobs/store_file.h"

namespace quern::service {
namespace {

namespace fs = std::filesystem;
using Blob = Database::Blob;
using Null = Database::Null;
using Row = Database::Row;
using Values = absl::Span<const Database::Value>;

template <typename T>
bool Is(const Database::Value& value) {
  return std::holds_alternative<T>(value);
}

// Rows of jobs and items wait in tables with no constraints, until it is known which are sound.
// Those of schema version 1 have no checksum.
constexpr const char* kCreateStaging = R"sql(
  CREATE TEMP TABLE found_jobs (
    id, name, owner, request_id, state, end_time, metadata, error, work_digest, crc32c);
  CREATE TEMP TABLE found_items (id, job, key, size, crc32c);
)sql";

class Salvager {
 public:
  Salvager(Database& store, SalvageReport& report) : store_(store), report_(report) {}

  absl::Status Run(const fs::path& damaged) {
    RETURN_IF_ERROR(store_.RunScript(kCreateStaging));
    std::ifstream database(damaged, std::ios::binary);
    std::ifstream log(Companion(damaged, "-wal"), std::ios::binary);
    ASSIGN_OR_RETURN(
        const ScannedFile file,
        ScanRows(database, log, [&](int64_t rowid, Values row) { return Take(rowid, row); }));
    if (file.application_id == kApplicationId)
      RETURN_IF_ERROR(CheckSchemaVersion(file.schema_version));
    report_.lost_pages = file.lost_pages;
    RETURN_IF_ERROR(KeepJobs());
    RETURN_IF_ERROR(KeepItems());
    RETURN_IF_ERROR(Assess());
    return FailDamagedJobs();
  }

 private:
  // Each table's rows have a shape of their own. A column that is the rowid holds NULL.
  absl::Status Take(int64_t rowid, Values row) {
    if (row.size() == 4 && Is<int64_t>(row[0]) && Is<Blob>(row[3])) return TakeChunk(row);
    if (row.size() < 3 || !Is<Null>(row[0])) return absl::OkStatus();
    std::vector<Database::Value> values(row.begin(), row.end());
    values[0] = rowid;
    if (Is<std::string_view>(row[1])) {
      values.resize(10, Null());
      return store_.Run("INSERT INTO found_jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values);
    }
    if (!Is<int64_t>(row[1]) || !Is<std::string_view>(row[2])) return absl::OkStatus();
    values.resize(5, Null());
    return store_.Run("INSERT INTO found_items VALUES (?, ?, ?, ?, ?)", values);
  }

  absl::Status TakeChunk(Values row) {
    const auto* checksum = std::get_if<int64_t>(&row[2]);
    if (Is<int64_t>(row[1]) && checksum && *checksum == Crc32c(std::get<Blob>(row[3]).bytes)) {
      // Of two that differ and claim one place, nobody can tell which is right.
      ASSIGN_OR_RETURN(const int64_t is_alone, store_.Integer(R"sql(
          INSERT INTO chunks VALUES (?, ?, ?, ?)
          ON CONFLICT DO UPDATE SET crc32c = crc32c WHERE crc32c = excluded.crc32c
          RETURNING 1)sql",
                                                              row));
      if (is_alone != 0) return absl::OkStatus();
    }
    damaged_items_.insert(std::get<int64_t>(row[0]));
    return absl::OkStatus();
  }

  absl::Status KeepJobs() {
    RETURN_IF_ERROR(
        store_.Run("UPDATE found_jobs SET work_digest = x'' WHERE work_digest IS NULL"));
    RETURN_IF_ERROR(store_.Run(
        absl::StrCat("UPDATE found_jobs SET crc32c = ", kJobChecksum, " WHERE crc32c IS NULL")));
    std::vector<int64_t> sound_rows;
    // If a page's map is lost, an old copy of a row may turn up. The one that got further wins.
    RETURN_IF_ERROR(store_.Run(absl::StrCat("SELECT ", JobRecord::Columns(),
                                            ", rowid FROM found_jobs ORDER BY state DESC"),
                               {}, [&](const Row& row) {
                                 JobRecord job = JobRecord::FromRow(row);
                                 if (job.is_damaged) return damaged_jobs_.push_back(std::move(job));
                                 sound_rows.push_back(row.Integer(row.size() - 1));
                               }));
    for (const int64_t row : sound_rows) {
      RETURN_IF_ERROR(
          store_.Run("INSERT OR IGNORE INTO jobs SELECT * FROM found_jobs WHERE rowid = ?", {row}));
    }
    return absl::OkStatus();
  }

  // An item that has lost chunks stays without any, so that reading it gives DATA_LOSS.
  absl::Status KeepItems() {
    const std::string script = absl::StrFormat(R"sql(
        UPDATE found_items SET size = (
          SELECT ifnull(sum(length(bytes)), 0) FROM chunks WHERE item = found_items.id)
        WHERE crc32c IS NULL;
        UPDATE found_items SET crc32c = %1$s WHERE crc32c IS NULL;
        INSERT OR IGNORE INTO items
          SELECT min(id), job, key, size, crc32c FROM found_items
          WHERE crc32c = %1$s AND job IN (SELECT id FROM jobs)
          GROUP BY job, key HAVING count(DISTINCT id) = 1;
        DELETE FROM chunks WHERE item NOT IN (
          SELECT id FROM items WHERE size = (
            SELECT sum(length(bytes)) FROM chunks WHERE item = items.id
            HAVING min(position) = 0 AND max(position) + 1 = count(*)));)sql",
                                               kItemChecksum);
    RETURN_IF_ERROR(store_.RunScript(script.c_str()));
    for (const int64_t item : damaged_items_) {
      RETURN_IF_ERROR(store_.Run("DELETE FROM chunks WHERE item = ?", {item}));
    }
    return absl::OkStatus();
  }

  absl::Status Assess() {
    constexpr std::string_view kSelect = R"sql(
        WITH lost AS (SELECT job, key FROM found_items WHERE NOT EXISTS
                        (SELECT 1 FROM chunks WHERE item = found_items.id)),
             needed AS (SELECT id, CASE WHEN end_time = 0 THEN 'request'
                                        WHEN state = ? THEN 'result/response' END AS key FROM jobs)
        SELECT name, owner, end_time != 0,
               id IN (SELECT job FROM lost WHERE key NOT LIKE 'checkpoint/%') OR
                 (key NOT NULL AND NOT EXISTS
                   (SELECT 1 FROM items WHERE job = jobs.id AND items.key = needed.key)),
               id IN (SELECT job FROM lost)
        FROM jobs JOIN needed USING (id) ORDER BY id)sql";
    return store_.Run(kSelect, {v1::JOB_STATE_SUCCEEDED}, [&](const Row& row) {
      const char* loss = row.Integer(3) == 0   ? "a checkpoint is lost, and will be computed again"
                         : row.Integer(2) == 0 ? "its input is lost, so it will fail with DATA_LOSS"
                                               : "a result is lost, and gives DATA_LOSS";
      if (row.Integer(3) == 0 && row.Integer(4) == 0) {
        ++report_.whole_jobs;
      } else {
        report_.damaged_jobs.push_back(
            {std::string(row.Bytes(0)), std::string(row.Bytes(1)), loss});
      }
    });
  }

  // They stay as jobs that have failed, so that their owners learn of it.
  absl::Status FailDamagedJobs() {
    const int64_t now = absl::ToUnixSeconds(absl::Now());
    for (JobRecord& job : damaged_jobs_) {
      job.metadata.mutable_end_time()->set_seconds(now);
      const std::string metadata = job.metadata.SerializeAsString();
      const std::string error = job.error.SerializeAsString();
      ASSIGN_OR_RETURN(
          const int64_t is_kept,
          store_.Integer(
              "INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, NULL, ?, ?, ?, ?, x'', 0) RETURNING 1",
              {job.id, job.name, job.owner, job.metadata.state(), now, Blob{metadata},
               Blob{error}}));
      if (is_kept != 0) {
        RETURN_IF_ERROR(store_.Run(
            absl::StrCat("UPDATE jobs SET crc32c = ", kJobChecksum, " WHERE id = ?"), {job.id}));
      }
      report_.damaged_jobs.push_back(
          {job.name, job.owner, "its record is damaged, so it has failed with DATA_LOSS"});
    }
    ASSIGN_OR_RETURN(report_.lost_jobs, store_.Integer(R"sql(
        SELECT count(DISTINCT job) FROM found_items WHERE job NOT IN (SELECT id FROM jobs))sql"));
    return absl::OkStatus();
  }

  Database& store_;
  SalvageReport& report_;
  std::set<int64_t> damaged_items_;
  std::vector<JobRecord> damaged_jobs_;
};

// By links, so that the store is never missing, which a daemon would take for a first start.
absl::Status KeepOriginals(const fs::path& store, const fs::path& folder) {
  if (mkdir(folder.c_str(), 0700) != 0) {
    return absl::ErrnoToStatus(errno, "cannot create " + folder.string());
  }
  for (const fs::path& file : {store, Companion(store, "-wal")}) {
    if (link(file.c_str(), (folder / file.filename()).c_str()) != 0 && errno != ENOENT) {
      return absl::ErrnoToStatus(errno, "cannot keep " + file.string());
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::string SalvageReport::ToString() const {
  std::string text;
  for (const DamagedJob& job : damaged_jobs) {
    absl::StrAppend(&text, Quote(job.name), " of ", Quote(job.owner), ": ", job.loss, "\n");
  }
  absl::StrAppendFormat(&text, "whole jobs: %d\ndamaged jobs: %d\n", whole_jobs,
                        damaged_jobs.size());
  if (lost_jobs > 0) absl::StrAppend(&text, "lost jobs: at least ", lost_jobs, "\n");
  if (lost_pages > 0)
    absl::StrAppend(&text, "lost pages, which may have held jobs: ", lost_pages, "\n");
  absl::StrAppend(&text, "The damaged files are in ", originals.string(),
                  ". Delete it once you need them no more.\n");
  return text;
}

absl::StatusOr<SalvageReport> SalvageStore(const fs::path& folder) {
  const fs::path store = StorePath(folder);
  int files = 0;
  struct stat original = {};
  for (const fs::path& file : {Companion(store, "-wal"), store}) {
    if (access(file.c_str(), R_OK) == 0 && stat(file.c_str(), &original) == 0) {
      ++files;
    } else if (errno != ENOENT) {
      return absl::ErrnoToStatus(errno, "cannot read " + file.string());
    }
  }
  if (files == 0) return absl::NotFoundError("there is no job store in " + folder.string());

  SalvageReport report;
  report.originals =
      folder / absl::FormatTime("damaged-%Y%m%dT%H%M%E3SZ", absl::Now(), absl::UTCTimeZone());
  RETURN_IF_ERROR(ReplaceStore(
      folder, [&](Database& fresh) { return Salvager(fresh, report).Run(store); },
      [&] { return KeepOriginals(store, report.originals); }));
  // Root may be doing this for the daemon's user.
  for (const fs::path& made : {store, report.originals}) {
    if (geteuid() == 0 && lchown(made.c_str(), original.st_uid, original.st_gid) != 0) {
      return absl::ErrnoToStatus(errno, "cannot give " + made.string() + " back to its owner");
    }
  }
  return report;
}

}  // namespace quern::service
