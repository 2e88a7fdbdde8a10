#include "backends/cuda/cuda_devices.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/cuda/cuda_components.h"

namespace quern::cuda {
namespace {

constexpr int kOldestDriverMajor = 12;

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(const std::shared_ptr<const Driver>& driver,
                                                   int version, int ordinal, DeviceInfo info,
                                                   const ProgramCache::Options& cache_options) {
  const auto check = [&](CUresult result) { return driver->Check(result, "describe the device"); };
  CUdevice device = 0;
  std::array<char, 256> name{};
  RETURN_IF_ERROR(check(driver->cuDeviceGet(&device, ordinal)));
  RETURN_IF_ERROR(check(driver->cuDeviceGetName(name.data(), name.size(), device)));
  RETURN_IF_ERROR(check(driver->cuDeviceTotalMem(&info.memory_bytes, device)));

  CUuuid uuid{};
  RETURN_IF_ERROR(check(driver->cuDeviceGetUuid(&uuid, device)));
  info.uuid.assign(uuid.bytes, sizeof uuid.bytes);

  const auto attribute = [&](CUdevice_attribute which) -> absl::StatusOr<int> {
    int value = 0;
    RETURN_IF_ERROR(check(driver->cuDeviceGetAttribute(&value, which, device)));
    return value;
  };
  ASSIGN_OR_RETURN(const int major, attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  ASSIGN_OR_RETURN(const int minor, attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  ASSIGN_OR_RETURN(info.compute_units, attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  ASSIGN_OR_RETURN(info.max_block_threads, attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
  ASSIGN_OR_RETURN(info.block_shared_bytes,
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
  ASSIGN_OR_RETURN(NvrtcCompiler nvrtc, NvrtcCompiler::Create(version / 1000, major * 10 + minor));

  info.name = name.data();
  info.runtime =
      absl::StrFormat("CUDA %d.%d, %s", version / 1000, version % 1000 / 10, nvrtc.version());
  info.is_accelerator = true;
  info.max_buffer_bytes = info.memory_bytes;
  info.has_warp_instructions = true;
  info.tensor_rows = TensorRowsOfNvidia(major);
  info.runs_nvcc_code = version >= CUDA_VERSION && major * 10 + minor >= 75;
  ASSIGN_OR_RETURN(Gpu::Components components,
                   MakeComponents(driver, device, info, std::move(nvrtc)));
  return std::make_unique<Gpu>(std::move(info), std::move(components), cache_options);
}

}  // namespace

absl::Status AddDevices(const ProgramCache::Options& cache_options, DeviceInventory& inventory) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const Driver> driver, Driver::Load());
  int version = 0;
  int count = 0;
  RETURN_IF_ERROR(driver->Check(driver->cuDriverGetVersion(&version), "tell its version"));
  if (version / 1000 < kOldestDriverMajor) {
    return absl::UnavailableError(absl::StrFormat(
        "the driver is for CUDA %d; Quern needs %d or later", version / 1000, kOldestDriverMajor));
  }
  RETURN_IF_ERROR(driver->Check(driver->cuDeviceGetCount(&count), "count its devices"));

  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const std::string id = absl::StrCat("cuda:", ordinal);
    inventory.Add(id, OpenDevice(driver, version, ordinal, {.id = id}, cache_options));
  }
  return absl::OkStatus();
}

}  // namespace quern::cuda
