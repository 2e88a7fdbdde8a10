// Runs a test on every device and instruction set of the machine.

#pragma once

#include <functional>
#include <vector>

#include "backends/device.h"
#include "base/testing.h"

namespace quern {

// The devices of this machine, opened once.
const DeviceInventory& TestInventory();

Device& TestCpu();
std::vector<Gpu*> TestGpus();

// Runs `test` on each Gpu, and on the Cpu once for each instruction set that it supports.
void OnEveryBackEnd(const std::function<void(Device&)>& test);

}  // namespace quern
