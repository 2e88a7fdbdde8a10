// The destination of an upload: memory that is filled in any order and by any threads, and then
// becomes ResidentData.

#pragma once

#include <boost/icl/interval_set.hpp>
#include <cstddef>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "backends/resident_data.h"

namespace quern {

class UploadBuffer {
 public:
  // On the host if `gpu` is null.
  static absl::StatusOr<std::unique_ptr<UploadBuffer>> Create(Gpu* gpu, size_t size);

  size_t size() const { return size_; }

  absl::Status Write(size_t offset, size_t size, ByteSource source);

  // Fails unless every byte has been written, since a device's memory still holds whatever was
  // there before. Once it succeeds, later calls fail.
  absl::StatusOr<std::shared_ptr<const ResidentData>> Finish();

 private:
  UploadBuffer(Gpu* gpu, size_t size) : gpu_(gpu), size_(size) {}

  Gpu* const gpu_;
  const size_t size_;

  std::shared_mutex memory_mutex_;  // Writers share it.
  bool is_finished_ ABSL_GUARDED_BY(memory_mutex_) = false;
  HostBuffer host_;
  Buffer buffer_;

  std::mutex written_mutex_;
  boost::icl::interval_set<size_t> written_ ABSL_GUARDED_BY(written_mutex_);
};

}  // namespace quern
