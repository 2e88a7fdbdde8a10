#include "backends/resident_data.h"

namespace quern {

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
  const absl::MutexLock lock(mutex_);
  return device.AsGpu() != nullptr ? copies_.contains(device.AsGpu()) : host_.has_value();
}

absl::StatusOr<const Buffer*> ResidentData::On(Gpu& gpu) const {
  const absl::MutexLock lock(mutex_);
  if (!copies_.contains(&gpu)) {
    ASSIGN_OR_RETURN(const HostBuffer* host, HostCopy());
    ASSIGN_OR_RETURN(Buffer copy, gpu.Upload(host->As<std::byte>()));
    copies_.emplace(&gpu, std::move(copy));
  }
  return &copies_.at(&gpu);
}

absl::StatusOr<const HostBuffer*> ResidentData::HostCopy() const {
  if (!host_) {
    const auto& [gpu, buffer] = *copies_.begin();
    ASSIGN_OR_RETURN(HostBuffer copy, HostBuffer::Allocate(size_));
    RETURN_IF_ERROR(gpu->stream().Read(buffer, copy.As<std::byte>()));
    host_ = std::move(copy);
  }
  return &*host_;
}

}  // namespace quern
