#include "backends/cuda/nvml.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "backends/cuda/shared_library.h"

namespace quern::cuda {

absl::StatusOr<Nvml> Nvml::Load() {
  ASSIGN_OR_RETURN(const SharedLibrary library, SharedLibrary::Open("libnvidia-ml.so.1"));
  Nvml nvml;
  int (*initialise)() = nullptr;
  RETURN_IF_ERROR(library.Find("nvmlInit_v2", initialise));
  RETURN_IF_ERROR(library.Find("nvmlDeviceGetHandleByUUID", nvml.find_device_));
  RETURN_IF_ERROR(library.Find("nvmlDeviceGetUtilizationRates", nvml.get_utilization_));
  RETURN_IF_ERROR(library.Find("nvmlDeviceGetPowerUsage", nvml.get_milliwatts_));
  RETURN_IF_ERROR(library.Find("nvmlDeviceGetMemoryInfo", nvml.get_memory_));
  if (const int error = initialise(); error != 0) {
    return absl::UnavailableError(absl::StrCat("NVML could not start: error ", error));
  }
  return nvml;
}

GpuReadings Nvml::Read(std::string_view uuid) const {
  std::string name = absl::BytesToHexString(uuid);
  for (const size_t dash : {20, 16, 12, 8}) name.insert(dash, "-");
  GpuReadings readings;
  DeviceHandle card = nullptr;
  if (find_device_(("GPU-" + name).c_str(), &card) != 0) return readings;
  if (Utilization use{}; get_utilization_(card, &use) == 0) {
    readings.utilization = use.gpu_percent / 100.0;
  }
  if (unsigned milliwatts = 0; get_milliwatts_(card, &milliwatts) == 0) {
    readings.power_watts = milliwatts / 1000.0;
  }
  if (Memory memory{}; get_memory_(card, &memory) == 0) readings.memory_used_bytes = memory.used;
  return readings;
}

}  // namespace quern::cuda
