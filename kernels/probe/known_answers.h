#pragma once

// The self-test of a device, which is run at start-up and after a device error.

#include "absl/status/status.h"
#include "backends/device.h"

namespace quern::probe {

// Has every compute unit calculate integers and doubles whose exact values are known. Takes about a
// millisecond once compiled, and may overlap other work on the device.
absl::Status CheckKnownAnswers(Device& device);

}  // namespace quern::probe
