#pragma once

// Tracks the nodes that join two tips (cherries), whose partials a GPU recomputes instead of
// storing.

#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "kernels/likelihood/session/shape.h"

namespace quern::likelihood::session {

// The buffers that are kept as the step that would fill them.
//
// A third of a tree's nodes join two tips. On a GPU, looking those up again is quicker than writing
// the result, so the step is repeated for whoever reads it. Its matrices must then stay as they
// are: one that is overwritten moves to a spare place instead.
class Cherries {
 public:
  Cherries(const Shape& shape, const MemoryMap& map);

  Line Matrix(int index) const { return matrices_[index]; }
  Line MatrixToOverwrite(int index);

  // Returns whether it has taken the step, which must cover every pattern.
  bool Keep(const Step& step);
  const Step* Find(Line buffer) const;
  // Both give up steps. They must be added to the script, unless their buffer is overwritten.
  std::optional<Step> Take(Line buffer);
  std::vector<Step> TakeAll();

 private:
  struct Use {
    int steps = 0;
    bool is_replaced = false;
  };

  void Release(const Step& step);

  const bool is_enabled_;
  std::vector<Line> matrices_;
  std::vector<Line> spares_;
  absl::flat_hash_map<Line, Use> uses_;
  absl::flat_hash_map<Line, Step> steps_;
};

}  // namespace quern::likelihood::session
