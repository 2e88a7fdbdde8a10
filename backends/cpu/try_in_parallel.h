// A parallel loop whose body can fail.

#pragma once

#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "backends/cpu/thread_pool.h"
#include "base/status_macros.h"

namespace quern {

// Returns the failure with the lowest index, which therefore does not depend on the threads.
inline absl::Status TryInParallel(ThreadPool& threads, size_t count,
                                  absl::FunctionRef<absl::Status(size_t index)> work) {
  std::vector<absl::Status> statuses(count);
  threads.ParallelFor(count,
                      [&](size_t index, size_t /*worker*/) { statuses[index] = work(index); });
  for (const absl::Status& status : statuses) RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

}  // namespace quern
