#pragma once

#include <cstdint>
#include <optional>

#include "kernels/formula/cells/text_pool.h"
#include "kernels/formula/functions/wildcards.h"

namespace quern::formula {

// What COUNTIF asks of a cell, such as 5, ">=5", "<>" or "a*".
class Criterion {
 public:
  Criterion(Texts texts, double cell);

  bool Matches(double cell) const;

  // The loose_key_of just those cells that match, if they have but one.
  std::optional<u64> key() const;

  // Whether the cells that match are the numbers on one side of bound().
  bool is_bound() const { return if_less_ != if_greater_ && is_number(operand_); }
  bool is_upper_bound() const { return if_less_; }

 private:
  bool Equals(double cell) const;

  Texts texts_;
  double operand_;
  bool if_less_ = false, if_equal_ = true, if_greater_ = false;
  bool takes_empty_text_ = false;  // As well as the blank that is the operand.
  std::optional<Wildcards> wildcards_;
};

}  // namespace quern::formula
