#include "service/jobs/job_store.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/crc/crc32c.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "service/jobs/schema.h"

namespace quern::service {
namespace {

using Blob = Database::Blob;
using Row = Database::Row;

// An old job may write a chunk this small from the reserve.
constexpr size_t kSmallChunkBytes = size_t{64} << 10;

int64_t Checksum(std::string_view bytes) {
  return static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
}

absl::StatusOr<Database> OpenDatabase(const std::filesystem::path& path) {
  // Users' data is for the daemon's user alone. SQLite gives its other files the same mode.
  close(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  ASSIGN_OR_RETURN(Database database, Database::Open(path));
  RETURN_IF_ERROR(PrepareSchema(database));
  return database;
}

absl::StatusOr<std::optional<JobRecord>> Only(absl::StatusOr<std::vector<JobRecord>> jobs) {
  RETURN_IF_ERROR(jobs.status());
  return jobs->empty() ? std::nullopt : std::optional(std::move(jobs->front()));
}

}  // namespace

// A waiter holds the first mutex, so a thread that writes chunk after chunk cannot jump the line.
class JobStore::Lock {
 public:
  explicit Lock(JobStore& store) {
    const absl::MutexLock place(store.next_in_line_);
    lock_.emplace(store.mutex_);
  }

 private:
  std::optional<absl::MutexLock> lock_;
};

absl::StatusOr<std::unique_ptr<JobStore>> JobStore::Open(const std::filesystem::path& folder,
                                                         uint64_t max_bytes) {
  const std::filesystem::path path = folder / "jobs.sqlite";
  DiskReserve reserve(folder);
  absl::StatusOr<Database> database = OpenDatabase(path);
  if (absl::IsResourceExhausted(database.status())) {
    reserve.Release();
    database = OpenDatabase(path);
  }
  if (!database.ok()) return WithContext(database.status(), path.string());
  return std::unique_ptr<JobStore>(
      new JobStore(*std::move(database), std::move(reserve), max_bytes));
}

JobStore::Draft::~Draft() {
  const Lock lock(store_);
  for (const int64_t item : started_) store_.drafted_items_.erase(item);
  store_.should_shrink_ |= is_new_job_ || finished_.size() < started_.size();
}

absl::Status JobStore::Draft::Write(const std::string& key,
                                    absl::FunctionRef<absl::Status(ArchiveWriter&)> write,
                                    StopCheck should_stop) {
  int64_t item = 0;
  int64_t position = 0;
  const auto write_chunk = [&](std::string_view chunk) {
    RETURN_IF_ERROR(should_stop());
    return WriteChunk(key, item, position++, chunk);
  };
  ArchiveWriter writer(write_chunk);
  RETURN_IF_ERROR(write(writer));
  RETURN_IF_ERROR(writer.Finish());
  finished_[key] = item;
  return absl::OkStatus();
}

absl::Status JobStore::Draft::WriteChunk(const std::string& key, int64_t& item, int64_t position,
                                         std::string_view chunk) {
  const int64_t checksum = Checksum(chunk);
  Database& database = store_.database_;
  const Lock lock(store_);
  if (is_new_job_ || chunk.size() > kSmallChunkBytes) {
    RETURN_IF_ERROR(store_.reserve_.CheckRoomFor(chunk.size()));
  }
  if (is_new_job_) {
    ASSIGN_OR_RETURN(const uint64_t used, store_.UsedBytes());
    if (used + chunk.size() > store_.max_bytes_) {
      return Overloaded("JOB_STORE_FULL",
                        absl::StrCat("the job store is at its limit of ",
                                     FormatBytes(store_.max_bytes_), "; delete old jobs"),
                        absl::Seconds(5));
    }
  }
  RETURN_IF_ERROR(store_.Change(/*is_durable=*/false, is_new_job_, [&]() -> absl::Status {
    if (position == 0) {
      ASSIGN_OR_RETURN(item,
                       database.Integer("INSERT INTO items (key) VALUES (?) RETURNING id", {key}));
    }
    return database.Run("INSERT INTO chunks VALUES (?, ?, ?, ?)",
                        {item, position, checksum, Blob{chunk}});
  }));
  if (position == 0) store_.drafted_items_.insert(started_.emplace_back(item));
  return absl::OkStatus();
}

absl::Status JobStore::Change(bool is_durable, bool is_new_job,
                              absl::FunctionRef<absl::Status()> changes) {
  absl::Status status = database_.Transact(is_durable, changes);
  if (is_new_job || !absl::IsResourceExhausted(status)) return status;
  reserve_.Release();
  // Lets the log start again in the space that it already has.
  database_.Run("PRAGMA wal_checkpoint").IgnoreError();
  return database_.Transact(is_durable, changes);
}

absl::Status JobStore::Save(JobRecord& job, const Draft* draft) {
  std::map<std::string, int64_t> items;
  if (draft != nullptr) items = draft->finished_;
  const std::string metadata = job.metadata.SerializeAsString();
  const std::string error = job.error.SerializeAsString();
  int64_t id = 0;
  const Lock lock(*this);
  RETURN_IF_ERROR(Change(/*is_durable=*/true, /*is_new_job=*/job.id == 0, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(id, database_.Integer(R"sql(
        INSERT INTO jobs VALUES (nullif(?, 0), ?, ?, nullif(?, ''), ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET (state, end_time, metadata, error) =
            (excluded.state, excluded.end_time, excluded.metadata, excluded.error)
        RETURNING id)sql",
                                           {job.id, job.name, job.owner, job.metadata.request_id(),
                                            job.metadata.state(), job.metadata.end_time().seconds(),
                                            Blob{metadata}, Blob{error}}));
    for (const auto& [key, item] : items) {
      RETURN_IF_ERROR(
          database_.Run("UPDATE items SET job = NULL WHERE job = ? AND key = ?", {id, key}));
      RETURN_IF_ERROR(database_.Run("UPDATE items SET job = ? WHERE id = ?", {id, item}));
    }
    if (!job.done()) return absl::OkStatus();
    return database_.Run("UPDATE items SET job = NULL WHERE job = ? AND instr(key, ?) != 1",
                         {id, kKept});
  }));
  job.id = id;
  should_shrink_ |= job.done();
  return absl::OkStatus();
}

absl::Status JobStore::Read(int64_t job, const std::string& key,
                            absl::FunctionRef<absl::Status(ArchiveReader&)> read) {
  int64_t item = 0;
  {
    const Lock lock(*this);
    ASSIGN_OR_RETURN(
        item, database_.Integer("SELECT id FROM items WHERE job = ? AND key = ?", {job, key}));
  }
  if (item == 0) return absl::NotFoundError(absl::StrCat("the job has no stored ", Quote(key)));

  int64_t position = 0;
  const auto read_chunk = [&]() -> absl::StatusOr<std::string> {
    std::string chunk;
    int64_t checksum = Checksum("");
    const Lock lock(*this);
    RETURN_IF_ERROR(
        database_.Run("SELECT crc32c, bytes FROM chunks WHERE item = ? AND position = ?",
                      {item, position++}, [&](const Row& row) {
                        checksum = row.Integer(0);
                        chunk = row.Bytes(1);
                      }));
    if (Checksum(chunk) == checksum) return chunk;
    return absl::DataLossError(absl::StrCat("the job's stored ", Quote(key), " is damaged"));
  };
  ArchiveReader reader(read_chunk);
  const absl::Status status = read(reader);
  return reader.status().ok() ? status : reader.status();
}

absl::StatusOr<std::vector<JobRecord>> JobStore::Select(std::string_view condition,
                                                        absl::Span<const Database::Value> values) {
  std::vector<JobRecord> jobs;
  RETURN_IF_ERROR(database_.Run(
      absl::StrCat("SELECT id, name, owner, metadata, error FROM jobs WHERE ", condition), values,
      [&](const Row& row) {
        JobRecord& job =
            jobs.emplace_back(row.Integer(0), std::string(row.Bytes(1)), std::string(row.Bytes(2)));
        if (job.metadata.ParseFromString(row.Bytes(3)) && job.error.ParseFromString(row.Bytes(4))) {
          return;
        }
        job.metadata.set_state(v1::JOB_STATE_FAILED);
        job.error.set_code(static_cast<int>(absl::StatusCode::kDataLoss));
        job.error.set_message("the job's stored record is damaged");
      }));
  return jobs;
}

absl::StatusOr<std::optional<JobRecord>> JobStore::FindByName(std::string_view owner,
                                                              std::string_view name) {
  const Lock lock(*this);
  return Only(Select("name = ? AND owner = ?", {name, owner}));
}

absl::StatusOr<std::optional<JobRecord>> JobStore::FindByRequestId(std::string_view owner,
                                                                   std::string_view request_id) {
  const Lock lock(*this);
  return Only(Select("owner = ? AND request_id = ?", {owner, request_id}));
}

absl::StatusOr<int64_t> JobStore::FindByItem(std::string_view owner, std::string_view key) {
  const Lock lock(*this);
  return database_.Integer(
      "SELECT job FROM items CROSS JOIN jobs ON jobs.id = job WHERE key = ? AND owner = ?",
      {key, owner});
}

absl::StatusOr<std::vector<JobRecord>> JobStore::List(std::string_view owner, Filter filter,
                                                      int64_t limit) {
  const Lock lock(*this);
  return Select("owner = ? AND id < ? AND state BETWEEN ? AND ? ORDER BY id DESC LIMIT ?",
                {owner, filter.below_id, filter.least_state, filter.greatest_state, limit});
}

absl::StatusOr<std::vector<JobRecord>> JobStore::ListUnfinished() {
  const Lock lock(*this);
  return Select("end_time = 0 ORDER BY id", {});
}

absl::Status JobStore::Delete(int64_t job) {
  const Lock lock(*this);
  should_shrink_ = true;
  return Change(/*is_durable=*/true, /*is_new_job=*/false,
                [&] { return database_.Run("DELETE FROM jobs WHERE id = ?", {job}); });
}

absl::Status JobStore::DeleteEndedBefore(absl::Time time) {
  const Lock lock(*this);
  return Change(/*is_durable=*/false, /*is_new_job=*/false, [&] {
    return database_.Run(R"sql(
        DELETE FROM jobs WHERE id IN
            (SELECT id FROM jobs WHERE end_time > 0 AND end_time < ? LIMIT 1000)
        RETURNING id)sql",
                         {absl::ToUnixSeconds(time)}, [&](const Row&) { should_shrink_ = true; });
  });
}

absl::Status JobStore::Sweep(StopCheck should_stop) {
  for (bool has_more = true; has_more;) {
    RETURN_IF_ERROR(should_stop());
    const Lock lock(*this);
    ASSIGN_OR_RETURN(has_more, SweepSome());
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> JobStore::SweepSome() {
  int64_t garbage = 0;
  RETURN_IF_ERROR(database_.Run("SELECT id FROM items WHERE job IS NULL LIMIT ?",
                                {static_cast<int64_t>(drafted_items_.size() + 1)},
                                [&](const Row& row) {
                                  if (!drafted_items_.contains(row.Integer(0)))
                                    garbage = row.Integer(0);
                                }));
  if (garbage == 0) return ShrinkSome();
  RETURN_IF_ERROR(Change(/*is_durable=*/false, /*is_new_job=*/false, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const int64_t deleted, database_.Integer(R"sql(
        DELETE FROM chunks WHERE rowid IN (SELECT rowid FROM chunks WHERE item = ? LIMIT 4)
        RETURNING 1)sql",
                                                              {garbage}));
    return deleted != 0 ? absl::OkStatus()
                        : database_.Run("DELETE FROM items WHERE id = ?", {garbage});
  }));
  return true;
}

absl::StatusOr<bool> JobStore::ShrinkSome() {
  if (!should_shrink_) return false;
  ASSIGN_OR_RETURN(const int64_t free_before, database_.Integer("PRAGMA freelist_count"));
  RETURN_IF_ERROR(Change(/*is_durable=*/false, /*is_new_job=*/false,
                         [&] { return database_.Run("PRAGMA incremental_vacuum(128)"); }));
  ASSIGN_OR_RETURN(const int64_t free_after, database_.Integer("PRAGMA freelist_count"));
  if (free_after < free_before) return true;
  // The files only shrink now. A reader may prevent that, until a later checkpoint.
  database_.Run("PRAGMA wal_checkpoint").IgnoreError();
  return should_shrink_ = false;
}

absl::StatusOr<int64_t> JobStore::UsedBytes() {
  return database_.Integer(R"sql(
      SELECT (page_count - freelist_count) * page_size
      FROM pragma_page_count, pragma_freelist_count, pragma_page_size)sql");
}

absl::StatusOr<int64_t> JobStore::SizeInBytes() {
  const Lock lock(*this);
  return UsedBytes();
}

}  // namespace quern::service
