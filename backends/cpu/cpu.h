// The host's processors as a device. Workloads run Highway code on its threads.

#pragma once

#include <cstddef>

#include "backends/cpu/thread_pool.h"
#include "backends/device.h"

namespace quern {

class Cpu final : public Device {
 public:
  // With 0 threads, one for every processor that the process may use.
  explicit Cpu(size_t threads);

  Cpu* AsCpu() override { return this; }

  ThreadPool& threads() { return threads_; }

 private:
  ThreadPool threads_;
};

}  // namespace quern
