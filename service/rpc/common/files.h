// Reads and writes File messages, whose bytes are either inline or behind a handle.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "backends/resident_data.h"
#include "base/lease.h"
#include "quern/v1/common.pb.h"
#include "service/resources.h"

namespace quern::service {

inline constexpr Collection<ResidentData> kFiles{"files"};

// Reading a file takes several times its size in memory.
inline constexpr int64_t kMaxFileBytes = int64_t{2} << 30;

struct FileContents {
  std::string_view bytes;  // Valid while both this and the request live.
  std::shared_ptr<const ResidentData> storage;
  Lease parsing_memory;
};

// The bytes as they are. Errors call the request's part `field`.
absl::StatusOr<FileContents> OpenBytes(Resources& resources, const v1::File& file,
                                       std::string_view field);

// Also decompresses them, and reserves the memory to parse them. Errors call them `subject`.
absl::StatusOr<FileContents> OpenFile(Resources& resources, const v1::File& file,
                                      std::string_view subject, std::string_view field);

// Inline if it is small, and otherwise as a handle.
absl::Status ReturnData(Resources& resources, std::string data, v1::File& file);
absl::Status ReturnText(Resources& resources, std::string text, v1::File& file);

}  // namespace quern::service
