// What a benchmark supplies to quern-bench, and the benchmarks of each workload.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"

namespace quern::benchmarks {

// One whole engine call, from inputs on the host to the result on the host.
using TimedCall = std::function<absl::Status()>;

struct Workload {
  // Sizes that suit one kind of device take minutes or microseconds on the other.
  enum class Scale : uint8_t { kAnyDevice, kAccelerator, kCpu };

  std::string id;
  Scale scale;
  // Makes the data resident, compiles, and fails unless the answer is right.
  std::function<absl::StatusOr<TimedCall>(Device& device, Cpu& host)> set_up;
};

std::vector<Workload> LikelihoodWorkloads();
// The same through a library with BEAGLE's interface, on its resource of that number.
std::vector<Workload> BeagleWorkloads(const std::string& path, int resource);
std::vector<Workload> LifeWorkloads();
std::vector<Workload> CollatzWorkloads();
std::vector<Workload> FormulaWorkloads();
std::vector<Workload> ArrayWorkloads();
// Only for OpenCL devices.
std::vector<Workload> BoostComputeWorkloads();

inline absl::Status CheckAnswer(bool is_right) {
  return is_right ? absl::OkStatus() : absl::InternalError("the answer is wrong");
}

}  // namespace quern::benchmarks
