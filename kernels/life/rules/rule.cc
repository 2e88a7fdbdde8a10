#include "kernels/life/rules/rule.h"

#include "kernels/life/rules/configurations.h"

namespace quern::life {

TransitionTable ConwaysTable() {
  static const TransitionTable conways = [] {
    TransitionTable table;
    for (unsigned configuration = 0; configuration < kConfigurations; ++configuration) {
      table[configuration] =
          std::popcount(configuration) == 3 || std::popcount(configuration & ~kCentre) == 3;
    }
    return table;
  }();
  return conways;
}

TransitionTable Transition::ForegroundTable(bool is_odd) const {
  if (!table[0]) return table;
  const bool is_background_alive = is_odd || !alternates();
  const unsigned background = is_background_alive ? kConfigurations - 1 : 0;
  TransitionTable foreground;
  for (unsigned configuration = 0; configuration < kConfigurations; ++configuration) {
    foreground[configuration] = table[configuration ^ background] != table[background];
  }
  return foreground;
}

bool Rule::AllowsWideHalo() const {
  if (grid.topology == Topology::kCrossSurface || grid.topology == Topology::kSphere) return false;
  if (grid.topology != Topology::kKleinBottle) return true;
  for (unsigned configuration = 0; configuration < kConfigurations; ++configuration) {
    const unsigned image =
        grid.x.is_mirrored ? Mirrored(configuration) : Rotated(Rotated(Mirrored(configuration)));
    if (transition.table[configuration] != transition.table[image]) return false;
  }
  return true;
}

}  // namespace quern::life
