// Loads NVIDIA's libraries at run time and looks up their functions.

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "base/status_macros.h"

namespace quern::cuda {

// A library loaded at run time, and never unloaded, so that one binary starts with or without it.
class SharedLibrary {
 public:
  static absl::StatusOr<SharedLibrary> Open(const std::string& name);

  template <typename Function>
  absl::Status Find(const char* symbol, Function*& function) const {
    ASSIGN_OR_RETURN(void* address, Address(symbol));
    function = reinterpret_cast<Function*>(address);
    return absl::OkStatus();
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  absl::StatusOr<void*> Address(const char* symbol) const;

  void* handle_;
};

}  // namespace quern::cuda

// For a list of functions: a pointer to each, and the statement that fills it in. NVIDIA's headers
// rename functions to their current versions with macros, which these follow.
#define QUERN_SYMBOL_NAME(function) #function
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define QUERN_DECLARE_FUNCTION(function) decltype(&::function) function = nullptr;
#define QUERN_FIND_FUNCTION(function) \
  RETURN_IF_ERROR(library.Find(QUERN_SYMBOL_NAME(function), api->function));
