#include "kernels/life/rules/rule.h"

#include "kernels/life/rules/blocks.h"

namespace quern::life {

BlockTable ConwaysTable() {
  static const BlockTable conways = [] {
    BlockTable table;
    for (unsigned block = 0; block < kBlocks; ++block) {
      table[block] = std::popcount(block) == 3 || std::popcount(block & ~kCentre) == 3;
    }
    return table;
  }();
  return conways;
}

BlockTable Transition::ForegroundTable(bool is_odd) const {
  if (!table[0]) return table;
  const bool is_background_alive = is_odd || !alternates();
  const unsigned background = is_background_alive ? kBlocks - 1 : 0;
  BlockTable foreground;
  for (unsigned block = 0; block < kBlocks; ++block) {
    foreground[block] = table[block ^ background] != table[background];
  }
  return foreground;
}

bool Rule::Unfolds() const {
  if (grid.topology == Topology::kCrossSurface || grid.topology == Topology::kSphere) return false;
  if (grid.topology != Topology::kKleinBottle) return true;
  for (unsigned block = 0; block < kBlocks; ++block) {
    const unsigned image = grid.x.is_mirrored ? Mirrored(block) : Turned(Turned(Mirrored(block)));
    if (transition.table[block] != transition.table[image]) return false;
  }
  return true;
}

}  // namespace quern::life
