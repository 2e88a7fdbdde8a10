// A GPU's in-order queue of copies and kernel launches.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backends/buffer.h"
#include "backends/program.h"

namespace quern {

struct LaunchShape {
  size_t blocks = 1;
  size_t threads = 1;       // In each block; what the kernel's KERNEL(...) says.
  size_t block_rows = 1;    // A second dimension of blocks, up to 65,535.
  size_t shared_bytes = 0;  // Not zero exactly when the kernel has a SHARED_MEMORY_PARAMETER.
};

// A buffer, or a number with the size of the kernel's parameter.
class KernelArgument {
 public:
  // NOLINTBEGIN(google-explicit-constructor): arguments are written as a plain list.
  KernelArgument(const Buffer& buffer) : KernelArgument(buffer.handle()) {}

  template <typename Number>
    requires std::is_arithmetic_v<Number> && (sizeof(Number) == 4 || sizeof(Number) == 8)
  KernelArgument(Number number) : size_(sizeof number) {
    std::memcpy(&bits_, &number, sizeof number);
  }
  // NOLINTEND(google-explicit-constructor)

  const void* data() const { return &bits_; }
  size_t size() const { return size_; }

 private:
  uint64_t bits_ = 0;
  size_t size_;
};

// Runs copies and kernels in the order given. Only reads and Synchronize wait for the device, so
// they may report the failure of an earlier launch. Thread-safe.
class Stream {
 public:
  virtual ~Stream() = default;

  // `values` may change as soon as this returns, unless they are pinned. Offsets are in bytes.
  template <std::ranges::contiguous_range Range>
  absl::Status Write(const Range& values, const Buffer& to, size_t offset = 0) {
    const auto bytes = std::as_bytes(std::span(values));
    return bytes.empty() ? absl::OkStatus() : WriteBytes(bytes, to, offset);
  }

  template <std::ranges::contiguous_range Range>
  absl::Status Read(const Buffer& from, Range&& values, size_t offset = 0) {
    const auto bytes = std::as_writable_bytes(std::span(values));
    return bytes.empty() ? Synchronize() : ReadBytes(from, offset, bytes);
  }

  virtual absl::Status Zero(const Buffer& buffer) = 0;
  virtual absl::Status Launch(Program& program, std::string_view kernel, const LaunchShape& shape,
                              absl::Span<const KernelArgument> arguments) = 0;
  virtual absl::Status Synchronize() = 0;

  // Makes the device current on this thread, and returns the cudaStream_t that this is.
  virtual absl::StatusOr<void*> BindForCudaLibrary() {
    return absl::UnimplementedError("this is no CUDA stream");
  }

 private:
  virtual absl::Status WriteBytes(std::span<const std::byte> bytes, const Buffer& to,
                                  size_t offset) = 0;
  virtual absl::Status ReadBytes(const Buffer& from, size_t offset, std::span<std::byte> bytes) = 0;
};

}  // namespace quern
