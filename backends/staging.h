// Moves bulk data between the host and a GPU through pinned staging buffers.

#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "backends/buffer.h"
#include "backends/stream.h"

namespace quern {

// Each call gives or takes the next bytes of a transfer.
using ByteSource = absl::FunctionRef<absl::Status(std::span<std::byte> to)>;
using ByteSink = absl::FunctionRef<absl::Status(std::span<const std::byte> from)>;

// It has a stream of its own. So copies run at the speed of the
// bus, beside kernels, and while other threads fill their own pinned buffers. They are not ordered
// with the device's kernels, none of which may still be writing the buffer. Thread-safe.
class Staging {
 public:
  static constexpr size_t kPieceBytes = size_t{4} << 20;

  Staging(Allocator& allocator, std::unique_ptr<Stream> stream)
      : allocator_(allocator), stream_(std::move(stream)) {}

  // `source` and `sink` must not wait for long, as pinned buffers are few.
  absl::Status CopyIn(const Buffer& to, size_t offset, size_t size, ByteSource source);
  absl::Status CopyOut(const Buffer& from, size_t offset, size_t size, ByteSink sink);

 private:
  using Mover = absl::FunctionRef<absl::Status(size_t offset, std::span<std::byte> pinned)>;

  absl::Status InPieces(size_t offset, size_t size, Mover move);
  absl::StatusOr<PinnedMemory> Borrow();

  Allocator& allocator_;
  const std::unique_ptr<Stream> stream_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<PinnedMemory> idle_ ABSL_GUARDED_BY(mutex_);
  size_t allocated_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace quern
