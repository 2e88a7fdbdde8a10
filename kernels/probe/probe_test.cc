#include <filesystem>
#include <fstream>

#include "backends/testing.h"
#include "kernels/probe/known_answers.h"
#include "kernels/probe/speeds.h"

namespace quern::probe {
namespace {

TEST(Probe, EveryDeviceGivesTheKnownAnswers) {
  OnEveryBackEnd([](Device& device) { EXPECT_EQ(CheckKnownAnswers(device), absl::OkStatus()); });
}

TEST(Probe, SpeedsAreMeasuredOnceAndAgainIfTheirFileIsDamaged) {
  const std::filesystem::path folder = testing::TempDir() + "quern-speeds";
  for (const auto& device : TestInventory().devices) {
    std::filesystem::remove_all(folder);
    const Speeds speeds = Unwrap(FindSpeeds(*device, folder));
    EXPECT_GT(speeds.double_operations_per_second, 0);
    EXPECT_EQ(speeds.launch_seconds > 0, device->AsGpu() != nullptr);
    EXPECT_EQ(Unwrap(FindSpeeds(*device, folder)), speeds);
    std::ofstream(std::filesystem::directory_iterator(folder)->path()) << "1 2 scribbled";
    EXPECT_GT(Unwrap(FindSpeeds(*device, folder)).integer_operations_per_second, 1);
  }
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace quern::probe
