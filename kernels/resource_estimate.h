// What a request would take on one device, estimated before anything is allocated. The scheduler
// chooses a device and reserves memory by it.

#pragma once

#include <limits>
#include <string_view>

#include "backends/resident_data.h"

namespace quern {

// The time need only be good enough to choose a device. The memory should not be too low.
struct ResourceEstimate {
  // The work takes as long as this many multiply-adds, whose speed kernels/probe measures.
  double integer_operations = 0;
  double double_operations = 0;
  // How many compute units the work can keep busy.
  double width = std::numeric_limits<double>::infinity();
  // Launches and copies, each of which costs a GPU its latency.
  double launches = 0;

  double copied_bytes = 0;    // Between the host and a GPU.
  double resident_bytes = 0;  // Of input that is on the device already.

  // On top of what is allocated now. For the CPU, both are host memory.
  double host_bytes = 0;
  double device_bytes = 0;

  double checkpoint_bytes = 0;  // At most.

  // What the caller can do if it does not fit.
  std::string_view advice;

  void AddInput(const ResidentData& data, Device& device) {
    if (data.IsOn(device)) {
      resident_bytes += data.size();
    } else {
      copied_bytes += data.size();
      device_bytes += data.size();
    }
  }
};

}  // namespace quern
