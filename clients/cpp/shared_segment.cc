#include "clients/cpp/shared_segment.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/shared_memory.h"

namespace quern::client {

absl::StatusOr<SharedSegment> SharedSegment::Create(size_t bytes, int permissions) {
  SharedSegment segment;
  segment.secret_ = RandomName();
  segment.size_ = bytes;
  const std::string name = SharedMemoryName(segment.secret_);
  const std::string failure = "cannot create " + FormatBytes(bytes) + " of shared memory";
  const int file = shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600);
  if (file < 0) return absl::ErrnoToStatus(errno, failure);
  const absl::Cleanup close_file = [file] { close(file); };
  absl::Cleanup remove = [&] { shm_unlink(name.c_str()); };

  // Taking the pages now turns a full /dev/shm into an error, instead of a signal at first use.
  const size_t mapped = std::max<size_t>(bytes, 1);
  if (const int error = posix_fallocate(file, 0, mapped))
    return absl::ErrnoToStatus(error, failure);
  if (fchmod(file, permissions) != 0) return absl::ErrnoToStatus(errno, failure);
  void* const memory = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return absl::ErrnoToStatus(errno, failure);
  std::move(remove).Cancel();
  segment.memory_.reset(memory, [name, mapped](void* pages) {
    munmap(pages, mapped);
    shm_unlink(name.c_str());
  });
  return segment;
}

}  // namespace quern::client
