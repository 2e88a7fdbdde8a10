// A comparison for sorting lists of any length, which lets other work have its turn.

#pragma once

#include "base/work_context.h"

namespace quern::formula {

struct YieldingLess {
  bool operator()(const auto& a, const auto& b) const {
    YieldAfter();
    return a < b;
  }
};

}  // namespace quern::formula
