#include "base/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "absl/base/no_destructor.h"
#include "absl/base/thread_annotations.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"

namespace quern {
namespace {

namespace fs = std::filesystem;

// A regular file's device and inode, which all its names share.
using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> IdOf(const struct stat& file) {
  return S_ISREG(file.st_mode) ? std::optional(FileId{file.st_dev, file.st_ino}) : std::nullopt;
}

std::optional<FileId> IdOf(std::FILE* stream) {
  struct stat file = {};
  return ::fstat(::fileno(stream), &file) == 0 ? IdOf(file) : std::nullopt;
}

std::optional<FileId> IdOf(const std::string& path) {
  struct stat file = {};
  return ::stat(path.c_str(), &file) == 0 ? IdOf(file) : std::nullopt;
}

// The files that this process has read.
struct Inputs {
  static Inputs& Get() {
    static absl::NoDestructor<Inputs> inputs;
    return *inputs;
  }

  std::mutex mutex;
  std::map<FileId, std::string> names ABSL_GUARDED_BY(mutex);
};

absl::Status WouldOverwrite(std::string_view output, std::string_view input) {
  return InvalidInput("output", absl::StrCat("writing to ", output, " would destroy the input, ",
                                             input, "; name another file"));
}

absl::Status AddInput(std::FILE* stream, const std::string& path) {
  const std::optional<FileId> id = IdOf(stream);
  if (!id) return absl::OkStatus();
  const std::string name = path == "-" ? "which standard input reads" : path;
  if (id == IdOf(stdout)) return WouldOverwrite("standard output", name);
  Inputs& inputs = Inputs::Get();
  const std::scoped_lock lock(inputs.mutex);
  inputs.names[*id] = name;
  return absl::OkStatus();
}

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
  absl::Status status = AddInput(file, path);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (status.ok() && std::feof(file) == 0 && std::ferror(file) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file));
  }
  status.Update(absl::ErrnoToStatus(std::ferror(file) != 0 ? errno : 0, "cannot read " + path));
  if (file != stdin) std::fclose(file);
  RETURN_IF_ERROR(status);
  return bytes;
}

absl::Status WriteFile(const std::string& path, std::string_view bytes) {
  if (path == "-")
    return absl::ErrnoToStatus(WriteAndClose(stdout, bytes, /*syncs=*/false), "cannot write -");
  RETURN_IF_ERROR(CheckNotAnInput(path));
  std::error_code missing;
  const fs::file_status old = fs::status(path, missing);
  const int failure = fs::is_other(old)
                          ? WriteAndClose(std::fopen(path.c_str(), "wb"), bytes, /*syncs=*/false)
                          : Replace(path, old, bytes);
  return absl::ErrnoToStatus(failure, "cannot write " + path);
}

absl::Status CheckNotAnInput(const std::string& path) {
  // Replace resolves a path such as absent/../x, which stat cannot follow.
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  const std::optional<FileId> id = IdOf(error ? path : target.string());
  if (path == "-" || !id) return absl::OkStatus();
  Inputs& inputs = Inputs::Get();
  const std::scoped_lock lock(inputs.mutex);
  const auto input = inputs.names.find(*id);
  return input == inputs.names.end() ? absl::OkStatus() : WouldOverwrite(path, input->second);
}

void AllowOverwriting(const std::string& path) {
  Inputs& inputs = Inputs::Get();
  const std::scoped_lock lock(inputs.mutex);
  if (const std::optional<FileId> id = IdOf(path)) inputs.names.erase(*id);
}

}  // namespace quern
