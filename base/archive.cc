#include "base/archive.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "base/work_context.h"

namespace quern {

void ArchiveWriter::PutBytes(std::span<const std::byte> bytes) {
  while (!bytes.empty() && status_.ok()) {
    const size_t size = std::min(bytes.size(), kChunkBytes - chunk_.size());
    chunk_.append(reinterpret_cast<const char*>(bytes.data()), size);
    bytes = bytes.subspan(size);
    if (chunk_.size() == kChunkBytes) status_ = Finish();
  }
}

absl::Status ArchiveWriter::Finish() {
  if (status_.ok() && !chunk_.empty()) status_ = sink_(chunk_);
  chunk_.clear();
  return status_;
}

uint32_t ArchiveReader::GetVersion(std::string_view record, uint32_t newest) {
  const auto version = Get<uint32_t>();
  if (version < 1 || version > newest) {
    status_.Update(absl::DataLossError(absl::StrCat("a stored ", record, " has format ", version,
                                                    ", and this daemon reads up to ", newest)));
  }
  return version;
}

void ArchiveReader::GetBytes(std::span<std::byte> bytes) {
  while (!bytes.empty() && status_.ok()) {
    if (position_ == chunk_.size()) {
      Yield();
      absl::StatusOr<std::string> next = source_();
      status_ = next.status();
      chunk_ = std::move(next).value_or("");
      position_ = 0;
      if (chunk_.empty()) status_.Update(absl::DataLossError("stored data ends too soon"));
    }
    const size_t size = std::min(bytes.size(), chunk_.size() - position_);
    std::memcpy(bytes.data(), chunk_.data() + position_, size);
    bytes = bytes.subspan(size);
    position_ += size;
  }
  std::ranges::fill(bytes, std::byte{0});
}

}  // namespace quern
