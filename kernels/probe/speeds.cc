#include "kernels/probe/speeds.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <optional>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "kernels/probe/multiply_add.h"

namespace quern::probe {
namespace {

// The fastest of three runs, since other processes can only slow one down.
absl::StatusOr<double> SecondsOf(absl::FunctionRef<absl::Status()> work) {
  auto least = std::chrono::duration<double>::max();
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    RETURN_IF_ERROR(work());
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

template <typename T>
absl::StatusOr<double> OperationsPerSecond(Device& device) {
  constexpr double kLongEnoughSeconds = 2e-3;
  std::vector<T> values(16 * kGroupSize * device.info().compute_units);
  ASSIGN_OR_RETURN(const double overhead, SecondsOf([&] { return Iterate(device, values, 0); }));
  for (uint32_t rounds = 64;; rounds *= 4) {
    ASSIGN_OR_RETURN(const double seconds,
                     SecondsOf([&] { return Iterate(device, values, rounds); }));
    if (seconds > overhead + kLongEnoughSeconds) {
      return static_cast<double>(values.size()) * rounds / (seconds - overhead);
    }
  }
}

absl::StatusOr<Speeds> Measure(Device& device) {
  Speeds speeds;
  ASSIGN_OR_RETURN(speeds.integer_operations_per_second, OperationsPerSecond<uint32_t>(device));
  ASSIGN_OR_RETURN(speeds.double_operations_per_second, OperationsPerSecond<double>(device));

  const std::vector<char> bytes(size_t{4} << 20);
  std::vector<char> copy(bytes.size());
  Gpu* gpu = device.AsGpu();
  ASSIGN_OR_RETURN(const double copy_seconds, SecondsOf([&]() -> absl::Status {
                     std::ranges::copy(bytes, copy.begin());
                     if (gpu != nullptr) RETURN_IF_ERROR(gpu->Upload(copy).status());
                     return gpu != nullptr ? gpu->stream().Synchronize() : absl::OkStatus();
                   }));
  speeds.copied_bytes_per_second = bytes.size() / copy_seconds;
  if (gpu == nullptr) return speeds;

  std::vector<uint32_t> few(kGroupSize);
  ASSIGN_OR_RETURN(const double seconds, SecondsOf([&] { return Iterate(device, few, 0); }));
  speeds.launch_seconds = seconds / 3;  // Two copies and a kernel.
  return speeds;
}

std::optional<Speeds> Read(const std::filesystem::path& path) {
  Speeds speeds;
  std::ifstream(path) >> speeds.integer_operations_per_second >>
      speeds.double_operations_per_second >> speeds.launch_seconds >>
      speeds.copied_bytes_per_second;
  return speeds.copied_bytes_per_second > 0 ? std::optional(speeds) : std::nullopt;
}

}  // namespace

double Speeds::SecondsFor(const ResourceEstimate& estimate, const DeviceInfo& device) const {
  const double busy_share = std::min(1.0, estimate.width / device.compute_units);
  return (estimate.integer_operations / integer_operations_per_second +
          estimate.double_operations / double_operations_per_second) /
             busy_share +
         estimate.launches * launch_seconds + estimate.copied_bytes / copied_bytes_per_second;
}

absl::StatusOr<Speeds> FindSpeeds(Device& device, const std::filesystem::path& cache_folder) {
  if (cache_folder.empty()) return Measure(device);
  const DeviceInfo& info = device.info();
  const std::string key = Sha256(absl::StrCat(info.name, info.runtime, "\n", info.compute_units));
  const std::filesystem::path path = cache_folder / (absl::BytesToHexString(key) + ".speeds");
  if (const std::optional<Speeds> cached = Read(path)) return *cached;

  ASSIGN_OR_RETURN(const Speeds speeds, Measure(device));
  std::error_code ignored;
  std::filesystem::create_directories(cache_folder, ignored);
  std::ofstream(path) << speeds.integer_operations_per_second << " "
                      << speeds.double_operations_per_second << " " << speeds.launch_seconds << " "
                      << speeds.copied_bytes_per_second << "\n";
  return Read(path).value_or(speeds);
}

}  // namespace quern::probe
