#include "backends/staging.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "base/status_macros.h"

namespace quern {

absl::Status Staging::CopyIn(const Buffer& to, size_t offset, size_t size, ByteSource source) {
  return InPieces(offset, size, [&](size_t at, std::span<std::byte> pinned) -> absl::Status {
    RETURN_IF_ERROR(source(pinned));
    RETURN_IF_ERROR(stream_->Write(pinned, to, at));
    return stream_->Synchronize();
  });
}

absl::Status Staging::CopyOut(const Buffer& from, size_t offset, size_t size, ByteSink sink) {
  return InPieces(offset, size, [&](size_t at, std::span<std::byte> pinned) -> absl::Status {
    RETURN_IF_ERROR(stream_->Read(from, pinned, at));
    return sink(pinned);
  });
}

absl::Status Staging::InPieces(size_t offset, size_t size, Mover move) {
  ASSIGN_OR_RETURN(PinnedMemory pinned, Borrow());
  const absl::Cleanup give_back = [&] {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(pinned));
    returned_.notify_one();
  };
  for (size_t done = 0; done < size; done += kPieceBytes) {
    RETURN_IF_ERROR(move(offset + done, {pinned.get(), std::min(kPieceBytes, size - done)}));
  }
  return absl::OkStatus();
}

absl::StatusOr<PinnedMemory> Staging::Borrow() {
  constexpr size_t kMaxBuffers = 16;
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [this] { return !idle_.empty() || allocated_ < kMaxBuffers; });
  if (idle_.empty()) {
    ASSIGN_OR_RETURN(PinnedMemory pinned, allocator_.AllocatePinned(kPieceBytes));
    ++allocated_;
    return pinned;
  }
  PinnedMemory pinned = std::move(idle_.back());
  idle_.pop_back();
  return pinned;
}

}  // namespace quern
