// Immutable bytes that stay on each device that has used them.

#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "backends/cpu/host_buffer.h"
#include "backends/gpu.h"
#include "base/archive.h"

namespace quern {

// The first use on another device copies them there, and later uses cost nothing. Thread-safe.
class ResidentData {
 public:
  explicit ResidentData(HostBuffer bytes) : size_(bytes.size()), host_(std::move(bytes)) {}
  ResidentData(Gpu& gpu, Buffer buffer, size_t size);

  static absl::StatusOr<std::shared_ptr<const ResidentData>> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;

  size_t size() const { return size_; }
  bool IsOn(Device& device) const;
  // One that has a copy, or null.
  Gpu* SomeGpu() const;

  // Passes some bytes to `sink` from wherever they are, and leaves no new copy. No kernel may still
  // be writing them.
  absl::Status Read(size_t offset, size_t size, ByteSink sink) const;

  // The results live as long as this object.
  absl::StatusOr<const Buffer*> On(Gpu& gpu) const;

  template <typename T>
  absl::StatusOr<std::span<const T>> OnHost() const {
    ASSIGN_OR_RETURN(const HostBuffer* host, HostCopy());
    return host->As<T>();
  }

 private:
  absl::StatusOr<const HostBuffer*> HostCopy() const;

  const size_t size_;
  mutable std::mutex mutex_;
  mutable std::optional<HostBuffer> host_ ABSL_GUARDED_BY(mutex_);
  mutable std::map<Gpu*, Buffer> copies_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace quern
