// Helpers for building requests with upb, protobuf's C library, which is linked in statically.

#pragma once

#include <memory>
#include <new>

#include "quern/v1/likelihood_session.upb.h"

namespace quern::beagle {

// upb returns null when it is out of memory.
template <typename T>
T* Allocated(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

// Owns messages.
class Arena {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for the pointer in upb's calls.
  operator upb_Arena*() const { return arena_.get(); }

 private:
  struct Free {
    void operator()(upb_Arena* arena) const { upb_Arena_Free(arena); }
  };

  std::unique_ptr<upb_Arena, Free> arena_{Allocated(upb_Arena_New())};
};

}  // namespace quern::beagle
