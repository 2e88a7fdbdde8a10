#pragma once

#include <string_view>
#include <vector>

#include "kernels/formula/functions/format_code.h"
#include "kernels/formula/functions/rounding.h"

namespace quern::formula {

// How a cell's number format rounds its value, in a workbook with "precision as displayed".
struct Precision {
  // The last three are as fn_displayed takes them.
  struct Rule {
    auto operator<=>(const Rule&) const = default;

    format_code::Condition condition;
    int style = DISPLAY_ALL;
    int size = 0;
    int step = 1;
  };

  // General, dates, times and malformed codes round nothing.
  static Precision Of(std::string_view code);

  bool rounds() const;
  // Only numbers change.
  double Round(double cell) const;

  auto operator<=>(const Precision&) const = default;

  std::vector<Rule> rules;  // The first that admits a number applies.
};

}  // namespace quern::formula
