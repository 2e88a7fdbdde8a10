#include "service/jobs/disk_reserve.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern::service {
namespace {

constexpr size_t kReserveBytes = size_t{1} << 20;
constexpr size_t kLogBytes = size_t{1} << 20;  // What SQLite's log grows to.

}  // namespace

absl::Status DiskReserve::CheckRoomFor(size_t bytes) {
  std::error_code error;
  const bool is_in_place = std::filesystem::file_size(file_, error) == kReserveBytes;
  const uintmax_t available = std::filesystem::space(file_.parent_path(), error).available;
  // Data is written twice: to the log, and then to the database.
  bool has_room = available >= 2 * bytes + kLogBytes + (is_in_place ? 0 : kReserveBytes);
  if (has_room && !is_in_place) {
    const int file = open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    has_room = posix_fallocate(file, 0, kReserveBytes) == 0;
    close(file);
  }
  if (has_room) return absl::OkStatus();
  return Overloaded(
      "JOB_STORE_FULL",
      absl::StrCat("the job store's disk is full, with ", FormatBytes(available), " free"),
      absl::Seconds(5));
}

void DiskReserve::Release() {
  std::error_code ignored;
  std::filesystem::remove(file_, ignored);
}

}  // namespace quern::service
