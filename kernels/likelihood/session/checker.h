#pragma once

// Validates a session's commands, and tracks which buffers they use.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "kernels/likelihood/session/commands.h"
#include "kernels/likelihood/session/shape.h"

namespace quern::likelihood::session {

// Which buffers are in use, and for what. Each gets its place when a command first names it.
class BufferTable {
 public:
  explicit BufferTable(const Shape& shape) : shape_(shape) {}

  bool HoldsStates(int buffer) const {
    return buffer < std::ssize(entries_) && entries_[buffer].holds_states;
  }

  // The number of a place, or kNoIndex if there are none left.
  int PlaceOfPartials(int buffer) {
    return Take(EntryOf(buffer).partials, partials_taken_, shape_.partials_buffers);
  }
  int PlaceOfStates(int buffer) {
    return Take(EntryOf(buffer).states, states_taken_, shape_.states_buffers);
  }
  void SetHoldsStates(int buffer, bool holds_states) {
    EntryOf(buffer).holds_states = holds_states;
  }

 private:
  struct Entry {
    int partials = kNoIndex;
    int states = kNoIndex;
    bool holds_states = false;
  };

  Entry& EntryOf(int buffer) {
    if (buffer >= std::ssize(entries_)) entries_.resize(buffer + 1);
    return entries_[buffer];
  }

  static int Take(int& place, int& taken, int count) {
    if (place == kNoIndex && taken < count) place = taken++;
    return place;
  }

  const Shape& shape_;
  std::vector<Entry> entries_;
  int partials_taken_ = 0;
  int states_taken_ = 0;
};

// Entry `i` of an array that may be short for repeating one index, or empty for `otherwise`.
inline int IndexAt(Indices indices, size_t i, int otherwise = kNoIndex) {
  return indices.empty() ? otherwise : indices[indices.size() == 1 ? 0 : i];
}

// Says what is wrong with a command, if anything. A command that passes can be planned, since the
// buffers that it names have their places by then.
absl::Status Check(const Command& command, const Shape& shape, int partition_count,
                   BufferTable& buffers);

}  // namespace quern::likelihood::session
