// Helpers for testing checkpoints.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "base/testing.h"
#include "kernels/task.h"

namespace quern {

inline std::string Archive(absl::FunctionRef<absl::Status(ArchiveWriter&)> write) {
  std::string bytes;
  const auto append = [&](std::string_view chunk) {
    bytes += chunk;
    return absl::OkStatus();
  };
  ArchiveWriter writer(append);
  Unwrap(write(writer));
  Unwrap(writer.Finish());
  return bytes;
}

template <typename Read>
auto Unarchive(std::string bytes, Read read) {
  const auto take = [&]() -> absl::StatusOr<std::string> { return std::exchange(bytes, {}); };
  ArchiveReader reader(take);
  return read(reader);
}

// Runs a task as a daemon that keeps dying would: the first lasts `slices` slices, and each new
// task from `create` restores the last checkpoint and lasts twice as long. Counts the restarts.
template <typename Create>
auto RunWithRestarts(Create create, int slices, int& restarts) {
  auto task = Unwrap(create());
  const auto save = [&](ArchiveWriter& writer) { return task->Save(writer); };
  const auto restore = [&](ArchiveReader& reader) { return task->Restore(reader); };
  for (; !task->done(); slices *= 2) {
    Unwrap(task->Prepare());
    std::string checkpoint;
    for (int slice = 0; slice < slices && !task->done(); ++slice) {
      Unwrap(task->RunSlice());
      checkpoint = Archive(save);
    }
    restarts += !task->done();
    task = Unwrap(create());
    EXPECT_FALSE(Unarchive(checkpoint.substr(0, checkpoint.size() - 1), restore).ok());
    Unwrap(Unarchive(checkpoint, restore));
  }
  return task->TakeResult();
}

}  // namespace quern
