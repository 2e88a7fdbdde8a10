#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <span>
#include <string>

#include "google/rpc/status.upb.h"
#include "quern/v1/common.upb.h"
#include "quern/v1/devices.upb.h"
#include "quern/v1/likelihood_session.upb.h"

// Shorter ways to use upb, protobuf's C library, which can be linked in and hidden.
namespace quern::beagle {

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

inline std::string ToString(upb_StringView text) { return {text.data, text.size}; }

// The elements of a repeated field, given its getter.
template <typename Message, typename Element>
std::span<const Element> Elements(const Message* message,
                                  const Element* (*get)(const Message*, size_t*)) {
  size_t size = 0;
  const Element* elements = get(message, &size);
  return {elements, size};
}

}  // namespace quern::beagle
