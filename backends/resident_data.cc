#include "backends/resident_data.h"

#include "base/parallel_transfer.h"
#include "base/work_context.h"

namespace quern {
namespace {

// Large copies yield after so many bytes. They therefore hold no lock, and of two copies that are
// made at once, the later one is dropped.
constexpr size_t kBytesToDevicePerYield = size_t{256} << 20;
constexpr size_t kBytesToHostPerYield = size_t{32} << 20;

absl::StatusOr<Buffer> CopyTo(Gpu& gpu, std::span<const std::byte> bytes) {
  if (TransferThreadsFor(bytes.size()) == 1) return gpu.Upload(bytes);
  ASSIGN_OR_RETURN(Buffer copy, gpu.AllocateIdle(bytes.size()));
  for (size_t first = 0; first < bytes.size(); first += kBytesToDevicePerYield) {
    Yield();
    const auto move = [&](size_t /*thread*/, size_t offset, size_t size) {
      offset += first;
      return gpu.staging().CopyIn(copy, offset, size, [&](std::span<std::byte> pinned) {
        std::memcpy(pinned.data(), &bytes[std::exchange(offset, offset + pinned.size())],
                    pinned.size());
        return absl::OkStatus();
      });
    };
    RETURN_IF_ERROR(
        TransferInParallel(std::min(kBytesToDevicePerYield, bytes.size() - first), move));
  }
  return copy;
}

absl::StatusOr<HostBuffer> CopyFrom(Gpu& gpu, const Buffer& buffer, size_t size) {
  ASSIGN_OR_RETURN(HostBuffer copy, HostBuffer::Allocate(size));
  for (size_t first = 0; first < size; first += kBytesToHostPerYield) {
    if (first > 0) Yield();
    RETURN_IF_ERROR(gpu.stream().Read(
        buffer, copy.As<std::byte>().subspan(first, std::min(kBytesToHostPerYield, size - first)),
        first));
  }
  return copy;
}

}  // namespace

ResidentData::ResidentData(Gpu& gpu, Buffer buffer, size_t size) : size_(size) {
  copies_.emplace(&gpu, std::move(buffer));
}

absl::StatusOr<std::shared_ptr<const ResidentData>> ResidentData::Load(ArchiveReader& archive) {
  ASSIGN_OR_RETURN(HostBuffer bytes, HostBuffer::Allocate(archive.Get<uint64_t>()));
  archive.GetBytes(bytes.As<std::byte>());
  RETURN_IF_ERROR(archive.status());
  return std::make_shared<const ResidentData>(std::move(bytes));
}

absl::Status ResidentData::Save(ArchiveWriter& archive) const {
  ASSIGN_OR_RETURN(const std::span<const char> bytes, OnHost<char>());
  archive.PutArray(bytes);
  return absl::OkStatus();
}

bool ResidentData::IsOn(Device& device) const {
  const std::scoped_lock lock(mutex_);
  return device.AsGpu() != nullptr ? copies_.contains(device.AsGpu()) : host_.has_value();
}

Gpu* ResidentData::SomeGpu() const {
  const std::scoped_lock lock(mutex_);
  return copies_.empty() ? nullptr : copies_.begin()->first;
}

absl::Status ResidentData::Read(size_t offset, size_t size, ByteSink sink) const {
  std::unique_lock lock(mutex_);
  // A copy never moves or changes once it exists.
  if (host_) {
    const std::span<const std::byte> bytes = std::as_const(*host_).As<std::byte>();
    lock.unlock();
    return sink(bytes.subspan(offset, size));
  }
  const auto& [gpu, buffer] = *copies_.begin();
  lock.unlock();
  return gpu->staging().CopyOut(buffer, offset, size, sink);
}

absl::StatusOr<const Buffer*> ResidentData::On(Gpu& gpu) const {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = copies_.find(&gpu); found != copies_.end()) return &found->second;
  }
  ASSIGN_OR_RETURN(const HostBuffer* host, HostCopy());
  ASSIGN_OR_RETURN(Buffer copy, CopyTo(gpu, host->As<std::byte>()));
  const std::scoped_lock lock(mutex_);
  return &copies_.try_emplace(&gpu, std::move(copy)).first->second;
}

absl::StatusOr<const HostBuffer*> ResidentData::HostCopy() const {
  std::unique_lock looking(mutex_);
  if (host_) return &*host_;
  const auto& [gpu, buffer] = *copies_.begin();
  looking.unlock();
  ASSIGN_OR_RETURN(HostBuffer copy, CopyFrom(*gpu, buffer, size_));
  const std::scoped_lock lock(mutex_);
  if (!host_) host_ = std::move(copy);
  return &*host_;
}

}  // namespace quern
