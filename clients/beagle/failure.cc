#include "clients/beagle/failure.h"

#include <atomic>
#include <cstdio>
#include <functional>

namespace quern::beagle {

void PrintError(const std::string& message) {
  static std::atomic<size_t> last_hash;
  const size_t hash = std::hash<std::string>()(message);
  if (last_hash.exchange(hash) != hash) std::fprintf(stderr, "quern: %s\n", message.c_str());
}

}  // namespace quern::beagle
