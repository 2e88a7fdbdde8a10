#pragma once

// The entry point for Collatz ranges: estimates a request's cost, and makes the task that runs it
// on one device.

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "backends/cpu/cpu.h"
#include "kernels/collatz/scan/scan_task.h"
#include "kernels/collatz/scan/sweep_task.h"
#include "kernels/collatz/verify/verify_task.h"
#include "kernels/resource_estimate.h"
#include "kernels/task.h"

namespace quern::collatz {

// A task of Barina's verification project, for comparing checksums with its kernel.
struct ChecksumRequest {
  // The numbers from task_id * 2^task_size up to the next task.
  static absl::StatusOr<ChecksumRequest> Parse(std::string_view task_id, int task_size);

  Range range;
};

// Must outlive its tasks. A request may be split into at most as many parts as it has numbers, and
// the parts' results merge.
class Engine {
 public:
  // `host` walks the numbers that no table covers.
  Engine(Device& device, Cpu& host)
      : device_(device), host_(host), filters_(device), sweeps_(device) {}

  ResourceEstimate Estimate(const VerifyRequest& request) const;
  ResourceEstimate Estimate(const ScanRequest& request) const;
  ResourceEstimate Estimate(const ChecksumRequest& request) const;

  absl::StatusOr<std::unique_ptr<TaskFor<Verification>>> Start(VerifyRequest request,
                                                               Part part = {});
  absl::StatusOr<std::unique_ptr<TaskFor<ScanResult>>> Start(ScanRequest request, Part part = {});
  // The sum is checksum_alpha.
  absl::StatusOr<std::unique_ptr<TaskFor<SweepResult>>> Start(ChecksumRequest request,
                                                              Part part = {});

 private:
  void AddSweep(int kind, const Range& range, ResourceEstimate& estimate) const;

  Device& device_;
  Cpu& host_;
  FilterCache filters_;
  SweepCache sweeps_;
};

}  // namespace quern::collatz
