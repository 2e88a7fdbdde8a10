#include "backends/cuda/driver.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"

namespace quern::cuda {

absl::StatusOr<std::shared_ptr<const Driver>> Driver::Load() {
  const absl::StatusOr<SharedLibrary> opened = SharedLibrary::Open("libcuda.so.1");
  if (!opened.ok()) {
    return absl::UnavailableError(absl::StrCat("no NVIDIA driver: ", opened.status().message()));
  }
  const SharedLibrary& library = *opened;
  auto api = std::make_shared<Driver>();
  QUERN_DRIVER_FUNCTIONS(QUERN_FIND_FUNCTION)
  RETURN_IF_ERROR(api->Check(api->cuInit(0), "start"));
  return api;
}

absl::Status Driver::Check(CUresult result, std::string_view action) const {
  if (result == CUDA_SUCCESS) return absl::OkStatus();
  const char* name = nullptr;
  const char* meaning = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &meaning);
  const std::string message =
      absl::StrFormat("CUDA could not %s: %s (%s)", action, absl::NullSafeStringView(meaning),
                      name == nullptr ? absl::StrCat(result) : name);
  return result == CUDA_ERROR_OUT_OF_MEMORY
             ? WithReason(absl::ResourceExhaustedError(message), Reason::kOutOfMemory)
             : WithReason(absl::InternalError(message), Reason::kDeviceFailure);
}

}  // namespace quern::cuda
