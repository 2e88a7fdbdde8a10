#pragma once

// The sizes of a session's buffers, and where they lie in its memory.

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "backends/device.h"
#include "kernels/likelihood/session/layout.h"

namespace quern::likelihood::session {

// What a session has room for. It is fixed when the session opens.
struct Shape {
  absl::Status Check() const;

  int states = 0;
  int patterns = 0;
  int categories = 1;
  // Buffers are numbered together. This many of them can hold partials, and this many tip states.
  int partials_buffers = 0;
  int states_buffers = 0;
  // Also the number of sets of frequencies, of category weights and of category rates.
  int eigensystems = 0;
  int matrices = 0;
  int scale_buffers = 0;
};

// Where everything lies in a session's memory on one device.
struct MemoryMap {
  // Things of equal size.
  struct Region {
    Line operator[](size_t index) const { return first + index * lines_each; }

    uint64_t first = 0;
    uint64_t lines_each = 0;
  };

  // A likelihood and its two derivatives, at an edge.
  static constexpr int kScratchBuffers = 3;

  MemoryMap(const Shape& shape, const DeviceInfo& device);

  double bytes() const { return static_cast<double>(lines) * start_of(1) * sizeof(double); }

  size_t tensor_rows;  // 0 unless the kernels use tensor cores.
  Pass sizes;          // What every pass begins with.
  size_t groups;
  size_t spare_matrices;  // For cherries.h, if it is used.
  Region sites, segments, scales, tips, eigensystems, matrices, scratch, partials;
  uint64_t lines = 0;  // Every Line is valid only if this fits one.
};

}  // namespace quern::likelihood::session
