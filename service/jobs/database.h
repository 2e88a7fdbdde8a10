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

// An SQLite connection. A full disk gives RESOURCE_EXHAUSTED. Not thread-safe.
class Database {
 public:
  struct Blob {
    std::string_view bytes;
  };

  using Value = std::variant<int64_t, std::string_view, Blob>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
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

 private:
  explicit Database(sqlite3* connection);
  absl::Status Check(int result) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace quern::service
