#include "backends/upload_buffer.h"

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern {
namespace {

constexpr size_t kMaxRanges = 65'536;

absl::Status AlreadyFinished() { return InvalidInput("upload", "it has been finished"); }

}  // namespace

absl::StatusOr<std::unique_ptr<UploadBuffer>> UploadBuffer::Create(Gpu* gpu, size_t size) {
  std::unique_ptr<UploadBuffer> data(new UploadBuffer(gpu, size));
  if (gpu == nullptr) {
    ASSIGN_OR_RETURN(data->host_, HostBuffer::Allocate(size));
  } else {
    ASSIGN_OR_RETURN(data->buffer_, gpu->AllocateIdle(size));
  }
  return data;
}

absl::Status UploadBuffer::Write(size_t offset, size_t size, ByteSource source) {
  if (offset > size_ || size > size_ - offset) {
    return InvalidInput("upload", absl::StrCat("size_bytes is ", size_, ", but ", size,
                                               " bytes arrived for offset ", offset));
  }
  const std::shared_lock writing(memory_mutex_);
  if (is_finished_) return AlreadyFinished();
  RETURN_IF_ERROR(gpu_ != nullptr ? gpu_->staging().CopyIn(buffer_, offset, size, source)
                                  : source(host_.As<std::byte>().subspan(offset, size)));
  const std::scoped_lock lock(written_mutex_);
  if (written_.iterative_size() > kMaxRanges) {
    return InvalidInput("upload", absl::StrCat("it may have ", kMaxRanges, " separate parts"));
  }
  written_ += boost::icl::interval<size_t>::right_open(offset, offset + size);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const ResidentData>> UploadBuffer::Finish() {
  const std::scoped_lock no_writers(memory_mutex_);
  const std::scoped_lock lock(written_mutex_);
  if (is_finished_) return AlreadyFinished();
  if (const size_t arrived = boost::icl::length(written_); arrived != size_) {
    return InvalidInput("upload",
                        absl::StrCat("size_bytes is ", size_, ", but ", arrived, " arrived"));
  }
  is_finished_ = true;
  if (gpu_ == nullptr) return std::make_shared<const ResidentData>(std::move(host_));
  return std::make_shared<const ResidentData>(*gpu_, std::move(buffer_), size_);
}

}  // namespace quern
