#pragma once

// The interface to the device that holds a session's memory and runs its scripts.

#include <cstddef>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "backends/cpu/cpu.h"
#include "backends/gpu.h"
#include "kernels/likelihood/session/script.h"

namespace quern::likelihood::session {

// A session's memory on one device, and the kernels that work on it.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual absl::Status Compile() = 0;

  // The first call also allocates the memory, as zeros. Both arguments last until End.
  virtual absl::Status Begin(const Script& script, std::span<double> answers) = 0;
  virtual absl::Status Start(const Launch& launch, size_t first_item, size_t item_count) = 0;
  // Both wait for what has been started. The second also fills in the answers.
  virtual absl::Status Wait() = 0;
  virtual absl::Status End() = 0;
};

// The map outlives the machine.
std::unique_ptr<Machine> MakeCpuMachine(Cpu& cpu, const MemoryMap& map);
std::unique_ptr<Machine> MakeGpuMachine(Gpu& gpu, const MemoryMap& map);

}  // namespace quern::likelihood::session
