#include "base/files.h"

#include <array>
#include <cerrno>
#include <cstdio>

#include "base/status_macros.h"

namespace quern {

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
  std::FILE* file = path == "-" ? stdout : std::fopen(path.c_str(), "wb");
  if (file == nullptr) return absl::ErrnoToStatus(errno, "cannot write " + path);
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  const bool closed = (file == stdout ? std::fflush(file) : std::fclose(file)) == 0;
  return absl::ErrnoToStatus(written && closed ? 0 : errno, "cannot write " + path);
}

}  // namespace quern
