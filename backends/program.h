// Kernel source, compiled programs, and the compiler that each back end supplies.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace quern {

// Kernels in the dialect of backends/dialect, and the constants that specialise them.
struct ProgramSource {
  std::string text;
  std::vector<std::pair<std::string, int64_t>> defines;
};

// Kernels loaded on one device. Stream::Launch picks one by name.
class Program {
 public:
  virtual ~Program() = default;
};

// Turns source into programs for one device. Thread-safe.
class Compiler {
 public:
  virtual ~Compiler() = default;

  // Differs whenever the same source could give another binary: it covers the device, the
  // compiler's version, its options and the dialect.
  virtual std::string Identity() const = 0;
  virtual absl::StatusOr<std::string> Compile(const std::string& source) = 0;
  virtual absl::StatusOr<std::shared_ptr<Program>> Load(const std::string& binary) = 0;
};

}  // namespace quern
