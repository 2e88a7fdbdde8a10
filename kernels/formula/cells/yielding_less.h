#pragma once

// A comparator that yields to the scheduler, for sorting lists of any length.

#include "base/work_context.h"

namespace quern::formula {

struct YieldingLess {
  bool operator()(const auto& a, const auto& b) const {
    YieldAfter();
    return a < b;
  }
};

}  // namespace quern::formula
