#pragma once

#include <string>

#include "clients/beagle/api.h"

namespace quern::beagle {

// Thrown inside the library, and returned by its functions as `code`.
struct Failure {
  int code;
  std::string message;  // For standard error; empty if the code says enough.
};

inline void Require(bool holds, int code = BEAGLE_ERROR_OUT_OF_RANGE) {
  if (!holds) throw Failure{code};
}

// Prints a line, unless it would repeat the last one.
void Complain(const std::string& message);

// Runs `work`, which returns a code. No exception may reach the caller, which is C.
template <typename Work>
int Guarded(Work work) noexcept {
  try {
    return work();
  } catch (const Failure& failure) {
    if (!failure.message.empty()) Complain(failure.message);
    return failure.code;
  } catch (const std::bad_alloc&) {
    return BEAGLE_ERROR_OUT_OF_MEMORY;
  } catch (...) {
    return BEAGLE_ERROR_UNIDENTIFIED_EXCEPTION;
  }
}

}  // namespace quern::beagle
