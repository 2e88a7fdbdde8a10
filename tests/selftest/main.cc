// The main function of quern-selftest and of each device test. Takes GoogleTest's flags, and
// --require=DEVICE to fail when that device is absent.

#include <algorithm>
#include <iostream>
#include <span>

#include "absl/strings/strip.h"
#include "backends/testing.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const quern::DeviceInventory& inventory = quern::TestInventory();
  for (const auto& device : inventory.devices) {
    const quern::DeviceInfo& info = device->info();
    std::cout << "Testing " << info.id << ": " << info.name << " (" << info.runtime << ")\n";
  }
  for (const quern::UnavailableDevice& absent : inventory.unavailable) {
    std::cout << "Not testing " << absent.id << ": " << absent.reason << "\n";
  }

  for (std::string_view argument : std::span(argv, argc).subspan(1)) {
    if (!absl::ConsumePrefix(&argument, "--require=")) {
      std::cerr << "Unknown argument " << argument << "\n";
      return 2;
    }
    if (std::ranges::none_of(inventory.devices,
                             [&](const auto& device) { return device->info().id == argument; })) {
      std::cerr << "The required device " << argument << " is absent\n";
      return 1;
    }
  }
  return RUN_ALL_TESTS();
}
