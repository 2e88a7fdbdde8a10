#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "backends/resident_data.h"
#include "quern/v1/common.pb.h"
#include "service/resources.h"

// File messages, whose bytes are either inline or behind a handle.
namespace quern::service {

inline constexpr Collection<ResidentData> kFiles{"files"};

struct FileContents {
  std::string_view bytes;  // Valid while both this and the request live.
  std::shared_ptr<const ResidentData> upload;
  Lease parsing_memory;
};

// Also reserves the memory to parse it. `field` names the request's field in errors.
absl::StatusOr<FileContents> OpenFile(Resources& resources, const v1::File& file,
                                      std::string_view field);

absl::Status ReturnText(Resources& resources, std::string text, v1::File& file);

}  // namespace quern::service
