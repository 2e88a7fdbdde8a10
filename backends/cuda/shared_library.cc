#include "backends/cuda/shared_library.h"

#include <dlfcn.h>

namespace quern::cuda {

absl::StatusOr<SharedLibrary> SharedLibrary::Open(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return absl::UnavailableError(dlerror());
  return SharedLibrary(handle);
}

absl::StatusOr<void*> SharedLibrary::Address(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) return absl::UnavailableError(dlerror());
  return address;
}

}  // namespace quern::cuda
