// The job store's records. Its items are in job_store_items.cc.

#include "service/jobs/job_store.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "service/jobs/schema.h"
#include "service/jobs/store_file.h"

namespace quern::service {
namespace {

using Blob = Database::Blob;
using Row = Database::Row;

absl::StatusOr<std::optional<JobRecord>> Only(absl::StatusOr<std::vector<JobRecord>> jobs) {
  RETURN_IF_ERROR(jobs.status());
  return jobs->empty() ? std::nullopt : std::optional(std::move(jobs->front()));
}

absl::Status WithWaysToRecover(const absl::Status& damage, const std::filesystem::path& folder) {
  return absl::DataLossError(absl::StrCat(
      damage.message(), " (", StorePath(folder).string(), "). To keep what is readable, run ",
      "`quernd --salvage --state-dir ", folder.string(), "`. Or move jobs.sqlite and ",
      "jobs.sqlite-wal away, and then put a backup in their place or start with no jobs"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<JobStore>> JobStore::Open(const std::filesystem::path& folder,
                                                         uint64_t max_bytes) {
  DiskReserve reserve(folder);
  absl::StatusOr<Database> database = OpenStore(folder);
  if (absl::IsResourceExhausted(database.status())) {
    reserve.Release();
    database = OpenStore(folder);
  }
  if (absl::IsDataLoss(database.status())) return WithWaysToRecover(database.status(), folder);
  if (!database.ok()) return WithContext(database.status(), StorePath(folder).string());
  std::unique_ptr<JobStore> store(
      new JobStore(*std::move(database), std::move(reserve), max_bytes));
  ASSIGN_OR_RETURN(const UsageList usage_list, store->Measure("true", {}));
  for (const auto& [owner, usage] : usage_list) store->shares_.Add(owner, usage);
  return store;
}

absl::Status JobStore::Change(bool is_durable, bool is_new_job,
                              absl::FunctionRef<absl::Status()> changes) {
  // The log would accept pages that the file cannot, and could then never be emptied.
  if (const int64_t limit = FileSizeLimit(); limit != file_size_limit_) {
    const int64_t pages = std::clamp<int64_t>(limit / kPageBytes, 1, UINT32_MAX - 1);
    RETURN_IF_ERROR(database_.Run(absl::StrCat("PRAGMA max_page_count = ", pages)));
    file_size_limit_ = limit;
  }
  absl::Status status = database_.Transact(is_durable, changes);
  if (!absl::IsResourceExhausted(status)) return status;
  if (!is_new_job) reserve_.Release();
  // Lets the log start again in the space that it already has.
  database_.Run("PRAGMA wal_checkpoint").IgnoreError();
  // Overwriting what is freed takes room in the log.
  database_.Run("PRAGMA secure_delete = FAST").IgnoreError();
  status = database_.Transact(is_durable, changes);
  database_.Run("PRAGMA secure_delete = ON").IgnoreError();
  return status;
}

absl::Status JobStore::Save(JobRecord& job, Draft* draft) {
  if (draft != nullptr) RETURN_IF_ERROR(draft->shortage_);
  int64_t id = 0;
  UsageList before;
  UsageList after;
  const Lock lock(*this);
  RETURN_IF_ERROR(Change(/*is_durable=*/true, /*is_new_job=*/job.id == 0, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(before, Measure("id = ?", {job.id}));
    ASSIGN_OR_RETURN(id, WriteRecord(job));
    if (draft != nullptr) RETURN_IF_ERROR(AttachItems(id, *draft));
    if (job.done()) {
      RETURN_IF_ERROR(database_.Run(
          "UPDATE items SET job = NULL WHERE job = ? AND instr(key, ?) != 1", {id, kResultPrefix}));
    }
    ASSIGN_OR_RETURN(after, Measure("id = ?", {id}));
    return absl::OkStatus();
  }));
  for (const auto& [owner, usage] : after) shares_.Add(owner, usage);
  for (const auto& [owner, usage] : before) shares_.Add(owner, -usage);
  if (draft != nullptr) draft->Charge(-draft->charged_bytes_);
  job.id = id;
  should_shrink_ |= job.done();
  return absl::OkStatus();
}

absl::StatusOr<int64_t> JobStore::WriteRecord(const JobRecord& job) {
  const std::string metadata = job.metadata.SerializeAsString();
  const std::string error = job.error.SerializeAsString();
  constexpr std::string_view kUpsert = R"sql(
      INSERT INTO jobs VALUES (nullif(?, 0), ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, 0)
      ON CONFLICT (id) DO UPDATE SET (state, end_time, metadata, error) =
          (excluded.state, excluded.end_time, excluded.metadata, excluded.error)
      RETURNING id)sql";
  ASSIGN_OR_RETURN(
      const int64_t id,
      database_.Integer(kUpsert, {job.id, job.name, job.owner, job.metadata.request_id(),
                                  job.metadata.state(), job.metadata.end_time().seconds(),
                                  Blob{metadata}, Blob{error}, Blob{job.work_digest}}));
  RETURN_IF_ERROR(database_.Run(
      absl::StrCat("UPDATE jobs SET crc32c = ", kJobChecksum, " WHERE id = ?"), {id}));
  return id;
}

absl::StatusOr<std::vector<JobRecord>> JobStore::Select(std::string_view condition, Values values) {
  std::vector<JobRecord> jobs;
  RETURN_IF_ERROR(
      database_.Run(absl::StrCat("SELECT ", JobRecord::Columns(), " FROM jobs WHERE ", condition),
                    values, [&](const Row& row) { jobs.push_back(JobRecord::FromRow(row)); }));
  return jobs;
}

absl::StatusOr<JobStore::UsageList> JobStore::Measure(std::string_view condition, Values values) {
  // A job's rows in the tables and their indexes count as 1 KiB.
  constexpr std::string_view kSelect = R"sql(
      SELECT owner, end_time != 0, count(*),
             total(1024 + (SELECT total(size) FROM items WHERE job = jobs.id))
      FROM jobs WHERE )sql";
  UsageList usage_list;
  RETURN_IF_ERROR(database_.Run(
      absl::StrCat(kSelect, condition, " GROUP BY 1, 2"), values, [&](const Row& row) {
        usage_list.emplace_back(row.Bytes(0), row.Integer(1) != 0
                                                  ? StoreUsage{0, row.Integer(3), row.Integer(2)}
                                                  : StoreUsage{.unfinished_bytes = row.Integer(3)});
      }));
  return usage_list;
}

absl::StatusOr<std::optional<JobRecord>> JobStore::FindByName(std::string_view name) {
  const Lock lock(*this);
  return Only(Select("name = ?", {name}));
}

absl::StatusOr<std::optional<JobRecord>> JobStore::FindByRequestId(std::string_view owner,
                                                                   std::string_view request_id) {
  const Lock lock(*this);
  return Only(Select("owner = ? AND request_id = ?", {owner, request_id}));
}

absl::StatusOr<std::optional<JobRecord>> JobStore::FindByItem(std::string_view key) {
  const Lock lock(*this);
  return Only(Select("id IN (SELECT job FROM items WHERE key = ?)", {key}));
}

absl::StatusOr<std::vector<JobRecord>> JobStore::List(const Filter& filter, int64_t limit) {
  std::vector<Database::Value> values(filter.owners.begin(), filter.owners.end());
  values.insert(values.end(), {filter.below_id, filter.least_state, filter.greatest_state, limit});
  const std::vector<std::string_view> marks(filter.owners.size(), "?");
  const std::string by_owner =
      marks.empty() ? "" : absl::StrCat("owner IN (", absl::StrJoin(marks, ", "), ") AND ");
  const Lock lock(*this);
  return Select(by_owner + "id < ? AND state BETWEEN ? AND ? ORDER BY id DESC LIMIT ?", values);
}

absl::StatusOr<std::vector<JobRecord>> JobStore::ListUnfinished() {
  const Lock lock(*this);
  return Select("end_time = 0 ORDER BY id", {});
}

absl::StatusOr<std::vector<JobStore::DeletedJob>> JobStore::Delete(int64_t job) {
  const Lock lock(*this);
  return DeleteWhere(/*is_durable=*/true, "id = ?", {job});
}

absl::StatusOr<std::vector<JobStore::DeletedJob>> JobStore::DeleteEndedBefore(absl::Time time) {
  const Lock lock(*this);
  return DeleteWhere(/*is_durable=*/false, R"sql(id IN
      (SELECT id FROM jobs WHERE end_time > 0 AND end_time < ? ORDER BY end_time, id LIMIT 1000))sql",
                     {absl::ToUnixSeconds(time)});
}

absl::StatusOr<std::vector<JobStore::DeletedJob>> JobStore::DeleteWhere(bool is_durable,
                                                                        std::string_view condition,
                                                                        Values values) {
  constexpr std::string_view kSelect = R"sql(
      SELECT name, owner, key FROM (SELECT id, name, owner FROM jobs WHERE )sql";
  std::vector<DeletedJob> jobs;
  RETURN_IF_ERROR(
      database_.Run(absl::StrCat(kSelect, condition,
                                 ") AS gone LEFT JOIN items ON job = gone.id ORDER BY gone.id"),
                    values, [&](const Row& row) {
                      if (jobs.empty() || jobs.back().name != row.Bytes(0)) {
                        jobs.push_back({std::string(row.Bytes(0)), std::string(row.Bytes(1))});
                      }
                      jobs.back().item_keys.emplace_back(row.Bytes(2));
                    }));
  if (jobs.empty()) return jobs;
  ASSIGN_OR_RETURN(const UsageList usage_list, Measure(condition, values));
  RETURN_IF_ERROR(Change(is_durable, /*is_new_job=*/false, [&] {
    return database_.Run(absl::StrCat("DELETE FROM jobs WHERE ", condition), values);
  }));
  for (const auto& [owner, usage] : usage_list) shares_.Add(owner, -usage);
  should_shrink_ = should_empty_log_ = true;
  return jobs;
}

absl::StatusOr<int64_t> JobStore::UsedBytes() {
  return database_.Integer(R"sql(
      SELECT (page_count - freelist_count) * page_size
      FROM pragma_page_count, pragma_freelist_count, pragma_page_size)sql");
}

absl::StatusOr<bool> JobStore::IsPastFileSizeLimit() {
  ASSIGN_OR_RETURN(const int64_t pages, database_.Integer("PRAGMA page_count"));
  return pages * kPageBytes > FileSizeLimit();
}

absl::StatusOr<int64_t> JobStore::SizeInBytes() {
  const Lock lock(*this);
  return UsedBytes();
}

std::map<std::string, StoreUsage> JobStore::UsageByOwner() {
  const Lock lock(*this);
  return shares_.by_owner();
}

}  // namespace quern::service
