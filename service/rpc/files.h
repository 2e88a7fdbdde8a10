#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "backends/cpu/host_buffer.h"
#include "quern/v1/common.pb.h"
#include "service/handle_store.h"

// File messages, whose bytes are either inline or behind a handle.
namespace quern::service {

inline constexpr Collection<HostBuffer> kFiles{"files"};

struct FileContents {
  std::string_view bytes;  // Valid while both this and the request live.
  std::shared_ptr<const HostBuffer> upload;
};

// `field` names the request's field in errors.
absl::StatusOr<FileContents> OpenFile(HandleStore& handles, const v1::File& file,
                                      std::string_view field);

absl::Status ReturnText(HandleStore& handles, std::string text, v1::File& file);

}  // namespace quern::service
