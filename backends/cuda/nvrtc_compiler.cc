#include "backends/cuda/nvrtc_compiler.h"

#include <nvrtc.h>

#include <algorithm>
#include <cstdlib>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/cuda/shared_library.h"
#include "backends/dialect/cuda_prelude.h"

#define QUERN_NVRTC_FUNCTIONS(F) \
  F(nvrtcCompileProgram)         \
  F(nvrtcCreateProgram)          \
  F(nvrtcDestroyProgram)         \
  F(nvrtcGetCUBIN)               \
  F(nvrtcGetCUBINSize)           \
  F(nvrtcGetErrorString)         \
  F(nvrtcGetNumSupportedArchs)   \
  F(nvrtcGetPTX)                 \
  F(nvrtcGetPTXSize)             \
  F(nvrtcGetProgramLog)          \
  F(nvrtcGetProgramLogSize)      \
  F(nvrtcGetSupportedArchs)      \
  F(nvrtcVersion)

namespace quern::cuda {

struct NvrtcCompiler::Api {
  QUERN_NVRTC_FUNCTIONS(QUERN_DECLARE_FUNCTION)

  absl::Status Check(nvrtcResult result) const {
    return result == NVRTC_SUCCESS ? absl::OkStatus()
                                   : absl::InternalError(nvrtcGetErrorString(result));
  }

  template <typename GetSize, typename GetBytes>
  absl::StatusOr<std::string> Fetch(nvrtcProgram program, GetSize size_of, GetBytes get) const {
    size_t size = 0;
    RETURN_IF_ERROR(Check(size_of(program, &size)));
    std::string bytes(size, '\0');
    RETURN_IF_ERROR(Check(get(program, bytes.data())));
    return bytes;
  }
};

namespace {

absl::StatusOr<SharedLibrary> OpenNvrtc(int driver_major) {
  const char* home = std::getenv("CUDA_HOME");
  const std::string toolkit = absl::StrCat(home == nullptr ? "/usr/local/cuda" : home, "/lib64/");
  for (int major = driver_major; major >= 12; --major) {
    for (const std::string& folder : {std::string(), toolkit}) {
      absl::StatusOr<SharedLibrary> library =
          SharedLibrary::Open(absl::StrCat(folder, "libnvrtc.so.", major));
      if (library.ok()) return library;
    }
  }
  return absl::UnavailableError(
      absl::StrFormat("this driver needs libnvrtc.so.%d, which is neither on the library path nor "
                      "in %s",
                      driver_major, toolkit));
}

}  // namespace

absl::StatusOr<NvrtcCompiler> NvrtcCompiler::Create(int driver_major, int architecture) {
  ASSIGN_OR_RETURN(const SharedLibrary library, OpenNvrtc(driver_major));
  auto api = std::make_shared<Api>();
  QUERN_NVRTC_FUNCTIONS(QUERN_FIND_FUNCTION)

  int major = 0;
  int minor = 0;
  int count = 0;
  RETURN_IF_ERROR(api->Check(api->nvrtcVersion(&major, &minor)));
  RETURN_IF_ERROR(api->Check(api->nvrtcGetNumSupportedArchs(&count)));
  std::vector<int> supported(count);  // In ascending order.
  RETURN_IF_ERROR(api->Check(api->nvrtcGetSupportedArchs(supported.data())));

  NvrtcCompiler compiler;
  compiler.api_ = std::move(api);
  compiler.version_ = absl::StrFormat("NVRTC %d.%d", major, minor);
  const auto newer = std::ranges::upper_bound(supported, architecture);
  if (newer == supported.begin()) {
    return absl::UnavailableError(absl::StrFormat("%s does not compile for compute capability %.1f",
                                                  compiler.version_, architecture / 10.0));
  }
  const int target = *std::prev(newer);
  compiler.emits_machine_code_ = target == architecture;
  compiler.options_ = {
      absl::StrCat("--gpu-architecture=", compiler.emits_machine_code_ ? "sm_" : "compute_",
                   target),
      "--std=c++17",
      "--fmad=false",  // Fusing changes rounding, so kernels call fma() where they want it.
  };
  return compiler;
}

std::string NvrtcCompiler::Identity() const {
  return absl::StrCat(version_, "\n", absl::StrJoin(options_, " "), "\n", kCudaPrelude);
}

absl::StatusOr<std::string> NvrtcCompiler::Compile(const std::string& source) const {
  const std::string text = absl::StrCat(kCudaPrelude, source);
  nvrtcProgram program = nullptr;
  RETURN_IF_ERROR(api_->Check(
      api_->nvrtcCreateProgram(&program, text.c_str(), "quern.cu", 0, nullptr, nullptr)));
  const absl::Cleanup destroy = [&] { api_->nvrtcDestroyProgram(&program); };

  std::vector<const char*> options(options_.size());
  std::ranges::transform(options_, options.begin(), &std::string::c_str);
  if (api_->nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) !=
      NVRTC_SUCCESS) {
    ASSIGN_OR_RETURN(const std::string log,
                     api_->Fetch(program, api_->nvrtcGetProgramLogSize, api_->nvrtcGetProgramLog));
    return absl::InternalError(absl::StrCat(version_, " failed: ", log));
  }
  return emits_machine_code_ ? api_->Fetch(program, api_->nvrtcGetCUBINSize, api_->nvrtcGetCUBIN)
                             : api_->Fetch(program, api_->nvrtcGetPTXSize, api_->nvrtcGetPTX);
}

}  // namespace quern::cuda
