// A thin wrapper of SQLite that returns statuses.

#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

struct sqlite3;
struct sqlite3_stmt;

namespace quern::service {

// JOB_STORE_FULL, with a retry delay.
absl::Status StoreFull(std::string_view problem);

// For an errno: JOB_STORE_FULL if there is no room, and otherwise DISK_FAILURE.
absl::Status DiskError(int error);

uint32_t Crc32c(std::string_view bytes);

// An SQLite connection, whose SQL also has the function checksum(VALUE, ...). Damage gives
// DATA_LOSS, and a disk's failures are as DiskError has them. Not thread-safe.
class Database {
 public:
  struct Blob {
    std::string_view bytes;
  };

  using Null = std::monostate;
  using Value = std::variant<int64_t, std::string_view, Blob, Null>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int size() const;
    int64_t Integer(int column) const;
    std::string_view Bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  static absl::StatusOr<Database> Open(const std::filesystem::path& path);

  // Any number of statements, with no parameters.
  absl::Status RunScript(const char* sql);

  // One statement, whose parameters are `values`.
  absl::Status Run(
      std::string_view sql, absl::Span<const Value> values = {},
      absl::FunctionRef<void(const Row&)> visit = [](const Row&) {});

  // The first column of the last row, or 0.
  absl::StatusOr<int64_t> Integer(std::string_view sql, absl::Span<const Value> values = {});

  // All of `changes` or none. Once a durable transaction returns, it and every earlier one survive
  // a power cut; the others only survive the death of the process.
  absl::Status Transact(bool is_durable, absl::FunctionRef<absl::Status()> changes);

  // Moves the write-ahead log into the database and cuts it to nothing, unless that must wait.
  bool EmptyLog();

  // Without that, a connection that only reads changes neither the database nor its log.
  void SetCheckpointsOnClose(bool checkpoints);

 private:
  explicit Database(sqlite3* connection);
  // Makes one call of SQLite's.
  absl::Status Check(absl::FunctionRef<int()> call) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace quern::service
