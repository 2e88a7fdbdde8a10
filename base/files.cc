#include "base/files.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/status_macros.h"

namespace quern {
namespace {

namespace fs = std::filesystem;

// These two return an error number.
int WriteAndClose(std::FILE* file, std::string_view bytes, bool syncs) {
  if (file == nullptr) return errno;
  const bool is_written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                          std::fflush(file) == 0 && (!syncs || ::fdatasync(::fileno(file)) == 0);
  const int failure = is_written ? 0 : errno;
  return file != stdout && std::fclose(file) != 0 ? errno : failure;
}

int Replace(const fs::path& path, fs::file_status old, std::string_view bytes) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  if (error) return error.value();
  if (fs::exists(old) && ::access(target.c_str(), W_OK) != 0) return errno;
  const fs::path draft = target.parent_path() / (".quern-" + std::to_string(::getpid()));
  std::FILE* file = std::fopen(draft.c_str(), "wbx");
  if (file == nullptr) return errno;
  if (fs::exists(old)) fs::permissions(draft, old.permissions(), error);
  int failure = WriteAndClose(file, bytes, /*syncs=*/fs::exists(old));
  if (failure == 0 && std::rename(draft.c_str(), target.c_str()) != 0) failure = errno;
  if (failure != 0) fs::remove(draft, error);
  return failure;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  std::FILE* file = path == "-" ? stdin : std::fopen(path.c_str(), "rb");
  if (file == nullptr) return absl::ErrnoToStatus(errno, "cannot read " + path);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (std::feof(file) == 0 && std::ferror(file) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file));
  }
  const absl::Status status =
      absl::ErrnoToStatus(std::ferror(file) != 0 ? errno : 0, "cannot read " + path);
  if (file != stdin) std::fclose(file);
  RETURN_IF_ERROR(status);
  return bytes;
}

absl::Status WriteFile(const std::string& path, std::string_view bytes) {
  if (path == "-")
    return absl::ErrnoToStatus(WriteAndClose(stdout, bytes, /*syncs=*/false), "cannot write -");
  std::error_code missing;
  const fs::file_status old = fs::status(path, missing);
  const int failure = fs::is_other(old)
                          ? WriteAndClose(std::fopen(path.c_str(), "wb"), bytes, /*syncs=*/false)
                          : Replace(path, old, bytes);
  return absl::ErrnoToStatus(failure, "cannot write " + path);
}

}  // namespace quern
