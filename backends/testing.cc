#include "backends/testing.h"

#include "absl/base/no_destructor.h"
#include "absl/cleanup/cleanup.h"
#include "backends/discovery.h"
#include "backends/gpu.h"
#include "hwy/highway.h"

namespace quern {

const DeviceInventory& TestInventory() {
  // Never destroyed, because drivers may shut down before static objects do.
  static const absl::NoDestructor<DeviceInventory> inventory(DiscoverDevices({}));
  return *inventory;
}

Device& TestCpu() { return *TestInventory().devices.front(); }

std::vector<Gpu*> TestGpus() {
  std::vector<Gpu*> gpus;
  for (const std::unique_ptr<Device>& device : TestInventory().devices) {
    if (device->AsGpu() != nullptr) gpus.push_back(device->AsGpu());
  }
  return gpus;
}

void OnEveryBackEnd(const std::function<void(Device&)>& test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
    hwy::SetSupportedTargetsForTest(target);
    test(TestCpu());
  }
  for (Gpu* gpu : TestGpus()) {
    SCOPED_TRACE(gpu->info().id);
    test(*gpu);
  }
}

}  // namespace quern
