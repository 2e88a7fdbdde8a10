// How the job store writes, reads and frees items.

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "service/jobs/job_store.h"
#include "service/jobs/schema.h"

namespace quern::service {
namespace {

using Blob = Database::Blob;
using Row = Database::Row;

// An old job may write this little past its owner's share, and from the disk's reserve.
constexpr int64_t kSmallBytes = int64_t{64} << 10;

// Without the rest of the key, which may be a handle and must not be logged.
absl::Status LostItem(std::string_view key, std::string_view how) {
  return absl::DataLossError(
      absl::StrCat("the job's stored ", key.substr(0, key.find('/')), " is ", how));
}

}  // namespace

JobStore::Draft::~Draft() {
  const Lock lock(store_);
  Charge(-charged_bytes_);
  for (const int64_t item : started_) store_.drafted_items_.erase(item);
  store_.should_shrink_ |= kind_ != Kind::kCheckpoint || finished_.size() < started_.size();
}

absl::Status JobStore::Draft::Write(const std::string& key,
                                    absl::FunctionRef<absl::Status(ArchiveWriter&)> write,
                                    StopCheck should_stop) {
  Item item;
  const auto write_chunk = [&](std::string_view chunk) {
    RETURN_IF_ERROR(should_stop());
    return WriteChunk(key, item, chunk);
  };
  ArchiveWriter writer(write_chunk);
  RETURN_IF_ERROR(write(writer));
  RETURN_IF_ERROR(writer.Finish());
  finished_[key] = std::move(item);
  return absl::OkStatus();
}

absl::Status JobStore::Draft::WriteChunk(const std::string& key, Item& item,
                                         std::string_view chunk) {
  Yield();
  const Uninterruptible in_transaction;
  const uint32_t checksum = Crc32c(chunk);
  const int64_t position = item.checksums.size();
  size_ += chunk.size();
  Database& database = store_.database_;
  const Lock lock(store_);
  if (absl::Status status = CheckShare(chunk.size()); !status.ok()) {
    if (kind_ != Kind::kResults || !RetryDelayOf(status)) return status;
    shortage_.Update(status);
  }
  if (!shortage_.ok()) return absl::OkStatus();
  RETURN_IF_ERROR(CheckDisk(chunk.size()));
  RETURN_IF_ERROR(
      store_.Change(/*is_durable=*/false, kind_ == Kind::kNewJob, [&]() -> absl::Status {
        if (position == 0) {
          ASSIGN_OR_RETURN(
              item.id, database.Integer("INSERT INTO items (key) VALUES (?) RETURNING id", {key}));
        }
        return database.Run("INSERT INTO chunks VALUES (?, ?, ?, ?)",
                            {item.id, position, int64_t{checksum}, Blob{chunk}});
      }));
  if (position == 0) store_.drafted_items_.insert(started_.emplace_back(item.id));
  item.size += chunk.size();
  item.checksums.push_back(checksum);
  Charge(chunk.size());
  return absl::OkStatus();
}

absl::Status JobStore::Draft::CheckShare(int64_t bytes) const {
  if (kind_ != Kind::kNewJob && size_ <= kSmallBytes) return absl::OkStatus();
  const StoreShares& shares = store_.shares_;
  if (kind_ == Kind::kResults && size_ > shares.largest_share()) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the result is larger than ", FormatBytes(shares.largest_share()),
                     ", the most that one identity may have of the job store"));
  }
  const StoreUsage usage = shares.UsageOf(owner_);
  const int64_t held = kind_ == Kind::kResults ? usage.done_bytes : usage.bytes();
  const int64_t share = shares.ShareOf(owner_);
  if (held + bytes <= share) return absl::OkStatus();
  return StoreFull(absl::StrCat("this does not fit your share of the job store, which is now ",
                                FormatBytes(share), "; delete old jobs"));
}

absl::Status JobStore::Draft::CheckDisk(int64_t bytes) const {
  const bool is_small = kind_ != Kind::kNewJob && bytes <= kSmallBytes;
  if (!is_small) RETURN_IF_ERROR(store_.reserve_.CheckRoomFor(bytes));
  if (FileSizeLimit() == INT64_MAX) return absl::OkStatus();
  ASSIGN_OR_RETURN(const bool is_past_limit, store_.IsPastFileSizeLimit());
  if (is_past_limit) return DiskError(EFBIG);
  ASSIGN_OR_RETURN(const int64_t used, store_.UsedBytes());
  return CheckFileSizeLimit(used + bytes, is_small);
}

void JobStore::Draft::Charge(int64_t bytes) {
  charged_bytes_ += bytes;
  store_.shares_.Add(owner_, kind_ == Kind::kResults ? StoreUsage{.done_bytes = bytes}
                                                     : StoreUsage{.unfinished_bytes = bytes});
}

absl::Status JobStore::AttachItems(int64_t job, const Draft& draft) {
  const std::string seal =
      absl::StrCat("UPDATE items SET crc32c = ", kItemChecksum, " WHERE id = ?");
  for (const auto& [key, item] : draft.finished_) {
    RETURN_IF_ERROR(
        database_.Run("UPDATE items SET job = NULL WHERE job = ? AND key = ?", {job, key}));
    RETURN_IF_ERROR(database_.Run("UPDATE items SET job = ?, size = ? WHERE id = ?",
                                  {job, item.size, item.id}));
    RETURN_IF_ERROR(database_.Run(seal, {item.id}));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> JobStore::Has(int64_t job, const std::string& key) {
  const Lock lock(*this);
  ASSIGN_OR_RETURN(const int64_t found,
                   database_.Integer("SELECT 1 FROM items WHERE job = ? AND key = ?", {job, key}));
  return found != 0;
}

absl::Status JobStore::Read(int64_t job, const std::string& key,
                            absl::FunctionRef<absl::Status(ArchiveReader&)> read) {
  int64_t item = 0;
  {
    const Lock lock(*this);
    ASSIGN_OR_RETURN(item, database_.Integer(absl::StrCat("SELECT id FROM items WHERE job = ? AND "
                                                          "key = ? AND crc32c = ",
                                                          kItemChecksum),
                                             {job, key}));
  }
  int64_t position = 0;
  const auto read_chunk = [&]() -> absl::StatusOr<std::string> {
    const Uninterruptible in_sqlite;
    std::string chunk;
    int64_t checksum = Crc32c("");
    const Lock lock(*this);
    RETURN_IF_ERROR(
        database_.Run("SELECT crc32c, bytes FROM chunks WHERE item = ? AND position = ?",
                      {item, position++}, [&](const Row& row) {
                        checksum = row.Integer(0);
                        chunk = row.Bytes(1);
                      }));
    if (Crc32c(chunk) == checksum) return chunk;
    return LostItem(key, "damaged");
  };
  ArchiveReader reader(read_chunk);
  absl::Status status = item == 0 ? LostItem(key, "missing") : read(reader);
  if (!reader.status().ok()) status = reader.status();
  if (!absl::IsDataLoss(status)) return status;

  const Lock lock(*this);
  if (database_.Integer("SELECT 1 FROM jobs WHERE id = ?", {job}).value_or(1) != 0) return status;
  return WithReason(absl::NotFoundError("the job has just been deleted"), "UNKNOWN_JOB");
}

absl::Status JobStore::Sweep(StopCheck should_stop) {
  for (bool has_more = true; has_more;) {
    RETURN_IF_ERROR(should_stop());
    const Lock lock(*this);
    // The log cannot be emptied then, and its room is better spent on ending and deleting jobs.
    ASSIGN_OR_RETURN(const bool is_past_limit, IsPastFileSizeLimit());
    if (is_past_limit) return DiskError(EFBIG);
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
        DELETE FROM chunks WHERE rowid IN (SELECT rowid FROM chunks WHERE item = ? LIMIT 1)
        RETURNING 1)sql",
                                                              {garbage}));
    return deleted != 0 ? absl::OkStatus()
                        : database_.Run("DELETE FROM items WHERE id = ?", {garbage});
  }));
  return true;
}

absl::StatusOr<bool> JobStore::ShrinkSome() {
  if (should_shrink_) {
    ASSIGN_OR_RETURN(const int64_t free_before, database_.Integer("PRAGMA freelist_count"));
    RETURN_IF_ERROR(Change(/*is_durable=*/false, /*is_new_job=*/false,
                           [&] { return database_.Run("PRAGMA incremental_vacuum(128)"); }));
    ASSIGN_OR_RETURN(const int64_t free_after, database_.Integer("PRAGMA freelist_count"));
    if (free_after < free_before) return true;
    // The files only shrink now. A reader may prevent that, until a later checkpoint.
    database_.Run("PRAGMA wal_checkpoint").IgnoreError();
    should_shrink_ = false;
  }
  // On a full disk, the log keeps the space that it has.
  if (should_empty_log_ && reserve_.CheckRoomFor(0).ok()) should_empty_log_ = !database_.EmptyLog();
  return false;
}

}  // namespace quern::service
