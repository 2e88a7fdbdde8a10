#pragma once

// Rounds a cell's value as its number format shows it, for workbooks with "precision as displayed".

#include <string_view>
#include <vector>

#include "kernels/formula/functions/format_code.h"
#include "kernels/formula/functions/rounding.h"

namespace quern::formula {

struct Precision {
  // How one section of the format rounds. The last three fields are arguments of fn_displayed.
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
  // Returns any cell but a number unchanged.
  double Round(double cell) const;

  auto operator<=>(const Precision&) const = default;

  std::vector<Rule> rules;  // The first that admits a number applies.
};

}  // namespace quern::formula
